"""What a report is made of, in no particular format. All text here is plain, never markup."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from matplotlib.figure import Figure

FAVOURS, OPPOSES, APPROXIMATE, INCOMPLETE = "●", "○", "†", "‡"
SUPPORT_MARKS = {1: FAVOURS, 0: "", -1: OPPOSES}
MISSING = "–"


@dataclass(frozen=True)
class Cell:
    text: str
    deviation: str = ""
    marks: str = ""
    bold: bool = False
    hint: str = ""  # shown on the page when the pointer rests on the cell

    def __str__(self) -> str:
        spread = f"± {self.deviation}" if self.deviation else ""
        return " ".join(filter(None, [self.text, spread, self.marks]))


@dataclass(frozen=True)
class Table:
    """Saved as tables/<name>.csv, .md and .tex."""

    name: str
    caption: str
    header: Sequence[str]
    rows: Sequence[Sequence[Cell | str]]
    align: str  # a letter per column: l(eft), r(ight), or p for a paragraph that wraps
    note: str = ""

    @property
    def wide(self) -> bool:
        """Whether deviations go under their means, to fit the page."""
        return len(self.header) > 9

    @property
    def cells(self) -> list[list[Cell]]:
        return [[c if isinstance(c, Cell) else Cell(c) for c in row] for row in self.rows]


@dataclass(frozen=True)
class Chart:
    """Saved as figures/<name>.png and .pdf."""

    name: str
    title: str
    caption: str
    draw: Callable[[], Figure]


@dataclass(frozen=True)
class Paragraph:
    text: str


@dataclass(frozen=True)
class Heading:
    text: str


@dataclass(frozen=True)
class Listing:
    title: str
    text: str


@dataclass(frozen=True)
class Ruling:
    """One claim's verdict for one method."""

    subject: str
    verdict: str
    counts: dict[str, int]  # favour, undecided, oppose; empty if not tested
    evidence: str
    gaps: str


@dataclass(frozen=True)
class ClaimCard:
    statement: str
    reading: str
    rulings: list[Ruling]
    evidence: Table | None


Block = Table | Chart | Paragraph | Heading | Listing | ClaimCard


@dataclass(frozen=True)
class Section:
    anchor: str
    title: str
    blocks: list[Block] = field(default_factory=list)

    @property
    def tables(self) -> list[Table]:
        found = (b.evidence if isinstance(b, ClaimCard) else b for b in self.blocks)
        return [block for block in found if isinstance(block, Table)]

    @property
    def charts(self) -> list[Chart]:
        return [block for block in self.blocks if isinstance(block, Chart)]


@dataclass(frozen=True)
class Report:
    title: str
    summary: str
    sections: list[Section]

"""An ARFF file's attributes, and which of them MEKA's option or Mulan's XML makes labels.

liac-arff's own header parser keeps escapes in names, refuses tabs and dates, and takes
exponential time over an unclosed list of values.
"""

import re
from dataclasses import dataclass
from pathlib import Path

from mldf.core.errors import InputError
from mldf.tables.cells import show, show_some, tidy
from mldf.tables.mulan_xml import find_xml, read_label_names

QUOTED = r"""'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+\""""
_ATTRIBUTE = re.compile(rf"""({QUOTED}|[^\s{{'"][^\s{{]*+)\s*+(.+)""")
_VALUE = re.compile(rf"{QUOTED}|[^,\s][^,\t]*+")
_BEFORE_COMMENT = re.compile(rf"""(?:{QUOTED}|[^%'"])*+(?=%)""")
_MEKA_OPTION = re.compile(r"""(?:^|[\s:'"])-C\s*([-+]?\d{1,18})\b""")
_ESCAPES = {"n": "\n", "r": "\r", "t": "\t"}


@dataclass(frozen=True)
class Attribute:
    name: str
    numeric: bool
    values: list[str] | None = None  # of a nominal attribute


@dataclass(frozen=True)
class Header:
    relation: str
    attributes: list[Attribute]
    n_lines: int


def without_comment(line: str) -> str:
    if "%" in line and (kept := _BEFORE_COMMENT.match(line)):
        line = kept.group()
    return line.strip()


def read_header(lines: list[str]) -> Header:
    relation, attributes = "", []
    for number, line in enumerate(lines, 1):
        if not (line := without_comment(line)):
            continue
        keyword, *rest = line.split(maxsplit=1)
        match keyword.lower(), rest:
            case "@relation", _:
                relation = "".join(rest)
            case "@attribute", [declaration]:
                attributes.append(_attribute(declaration, number))
            case "@data", [] if attributes:
                return Header(relation, attributes, number)
            case _:
                raise InputError(f"line {number}: expected an ARFF @attribute, not {show(line)}")
    raise InputError(f"it ends at line {len(lines)}, before any @data section")


def _attribute(declaration: str, number: int) -> Attribute:
    if parts := _ATTRIBUTE.fullmatch(declaration):
        name, kind = _unquote(parts[1]), parts[2]
        if kind.startswith("{") and kind.endswith("}"):
            values = list(dict.fromkeys(map(_unquote, _VALUE.findall(kind[1:-1]))))
            if values:
                return Attribute(name, False, values)
        elif known := re.match(r"(numeric|real|integer)\b|(string|date)\b", kind, re.IGNORECASE):
            return Attribute(name, known[1] is not None)
    raise InputError(
        f"line {number}: the attribute {show(declaration)} needs a name and then a type: numeric, "
        "string, date or {a,list}"
    )


def _unquote(text: str) -> str:
    if re.fullmatch(QUOTED, text):
        text = re.sub(r"\\(.)", lambda escape: _ESCAPES.get(escape[1], escape[1]), text[1:-1])
    return tidy(text)


def declared_labels(path: Path, header: Header) -> list[str] | None:
    """The label attributes in the file's order, or None if neither XML nor relation says."""
    names = [attribute.name for attribute in header.attributes]
    if xml := find_xml(path):
        return _labels_in_xml(xml, names)
    if option := _MEKA_OPTION.search(header.relation):
        count = int(option[1])
        if not 0 < abs(count) < len(names):
            raise InputError(f"the relation says -C {count}, but there are {len(names)} attributes")
        return names[:count] if count > 0 else names[count:]
    return None


def _labels_in_xml(xml: Path, names: list[str]) -> list[str]:
    listed, present = read_label_names(xml), set(names)
    if unknown := [name for name in listed if name not in present]:
        raise InputError(f"{xml.name} lists labels that are not attributes: {show_some(unknown)}")
    chosen = set(listed)
    return [name for name in names if name in chosen]

"""The reference pages in the repository are those that the code gives."""

from docs.generate.__main__ import ROOT, pages


def test_the_reference_pages_are_current():
    stale = [path for path, text in pages().items() if path.read_text("utf-8") != text]
    assert not stale, f"Run `make docs` to update {[str(p.relative_to(ROOT)) for p in stale]}"

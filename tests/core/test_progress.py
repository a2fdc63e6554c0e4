import os
import pty
import sys
import termios
from contextlib import redirect_stderr, redirect_stdout

import pytest

from mldf.core.progress import progress

END = "end of output"


def terminal():
    reader, writer = pty.openpty()
    termios.tcsetwinsize(writer, (24, 80))
    return reader, writer


def shown_on(ends, **options):
    """Run three steps with both output streams going to a pipe or a terminal."""
    reader, writer = ends
    with open(writer, "w") as stream, redirect_stderr(stream), redirect_stdout(stream):  # noqa: PTH123
        assert list(progress("abc", "Counting", mininterval=0, **options)) == ["a", "b", "c"]
        with progress(None, "Waiting", mininterval=0, **options) as bar:
            bar.update()
            bar.set_postfix(score=1, refresh=False)
        print(END, end="", file=sys.stderr, flush=True)
        text = b""
        while not text.endswith(END.encode()):
            text += os.read(reader, 4096)
    os.close(reader)
    return text.decode().removesuffix(END)


@pytest.fixture(autouse=True)
def no_setting(monkeypatch):
    monkeypatch.delenv("MLDF_PROGRESS", raising=False)


def test_a_pipe_gets_nothing():
    assert shown_on(os.pipe(), delay=0) == ""


def test_a_terminal_gets_a_bar_that_is_wiped_at_the_end():
    text = shown_on(terminal(), delay=0)
    assert "Counting" in text and "2/3" in text and "Waiting" in text
    assert "\n" not in text and text.rstrip("\r").rpartition("\r")[2].isspace()


def test_quick_work_shows_nothing():
    assert shown_on(terminal(), delay=1e6).strip() == ""


@pytest.mark.parametrize("setting", ["0", "off", " False"])
def test_bars_can_be_turned_off(monkeypatch, setting):
    monkeypatch.setenv("MLDF_PROGRESS", setting)
    assert shown_on(terminal(), delay=0) == ""

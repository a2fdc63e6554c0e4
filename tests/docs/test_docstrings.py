"""Every public class and function describes its parameters, and has an example that runs."""

import doctest
import inspect
import re

import pytest

import mldf

PUBLIC = [getattr(module, name) for module in (mldf, mldf.baselines) for name in module.__all__]


@pytest.mark.parametrize("public", PUBLIC, ids=lambda public: public.__name__)
def test_the_docstring(public, tmp_path, monkeypatch):
    text = inspect.getdoc(public)
    section = text.partition("Parameters\n----------\n")[2].split("\n---")[0]
    described = re.findall(r"\w+", " ".join(re.findall(r"^\w[\w, ]*", section, re.MULTILINE)))
    assert set(inspect.signature(public).parameters) <= set(described)

    monkeypatch.chdir(tmp_path)
    assert "Examples\n--------\n" in text
    example = doctest.DocTestParser().get_doctest(text, {public.__name__: public}, "", None, 0)
    failed, attempted = doctest.DocTestRunner().run(example)
    assert attempted and not failed

"""Runs the examples of the manual, page by page, in an empty folder."""

import re
import shlex
import sys
import types
from pathlib import Path

import pytest

import reference

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
BLOCK = re.compile(r'^```(\w*)(?: title="(.+?)")?\n(.*?)^```$', re.MULTILINE | re.DOTALL)
COMMAND = re.compile(r"^\$ derivo (.*)\n((?:(?!\$ ).*\n)*)", re.MULTILINE)


def prints(shown, output):
    """Whether the output has the lines shown, in order. `...` stands for any text."""
    pieces = (" ".join(piece.split()) for piece in re.split(r"\n|\.\.\.", shown))
    return re.search(".*?".join(map(re.escape, pieces)), " ".join(output.split())) is not None


def examples(page):
    blocks = BLOCK.findall(page.read_text(encoding="utf-8"))
    return [block for block in blocks if block[1] or block[0] in ("python", "console")]


@pytest.mark.slow
@pytest.mark.parametrize("page", list(filter(examples, PAGES)), ids=lambda page: page.name)
def test_examples_run(page, cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    module = types.ModuleType("manual")
    monkeypatch.setitem(sys.modules, module.__name__, module)
    for language, title, text in examples(page):
        if title:
            Path(title).parent.mkdir(parents=True, exist_ok=True)
            Path(title).write_text(text, encoding="utf-8")
        elif language == "python":
            exec(compile(text, page.name, "exec"), vars(module))
        else:
            for command, shown in COMMAND.findall(text.replace("\\\n", " ")):
                result = cli(*shlex.split(command, comments=True))
                assert result.exit_code == 0, f"derivo {command}\n{result.output}"
                assert prints(shown, result.output), f"derivo {command}\n{result.output}"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    prose = re.sub(r"`[^`\n]*`", "", BLOCK.sub("", page.read_text(encoding="utf-8")))
    targets = re.findall(r"\]\((?!\w+:)([^)#]+)", prose)
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_every_page_is_in_the_navigation():
    listed = re.findall(r"\S+\.md$", (ROOT / ".mkdocs.yml").read_text(), re.MULTILINE)
    assert sorted(ROOT / "docs" / name for name in listed) == PAGES[1:]


def test_the_reference_is_current():
    """If not, run `python tests/reference.py`."""
    assert reference.PAGE.read_text(encoding="utf-8") == reference.reference()
    assert reference.API_PAGE.read_text(encoding="utf-8") == reference.api()

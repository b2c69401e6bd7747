"""The manual's examples run, and the README shows what they really print."""

import doctest
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import stsnn
from stsnn.cli import app
from tests.helpers import random_pairs

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
RECIPES = ROOT / "docs/recipes.md"


def blocks(page, language):
    """Blocks marked `py` start other processes, and have tests of their own."""
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text("utf-8"), re.M | re.S)


@pytest.mark.filterwarnings("ignore:::pytorch_lightning", "ignore:::lightning_fabric")
@pytest.mark.parametrize("page", [p for p in PAGES if blocks(p, "python")], ids=lambda p: p.name)
def test_python_examples_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names = {"scorer": stsnn.load(), "pairs": random_pairs(40), "labels": np.linspace(1, 5, 40)}
    for block in blocks(page, "python"):
        exec(block, {} if page == RECIPES else names)  # a recipe must be complete by itself


def test_the_recipe_for_a_join_uses_the_reviewed_answers(tmp_path):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    (command,) = blocks(RECIPES, "sh")

    def run():
        words = shlex.split(command.replace("\\\n", ""))
        subprocess.run([sys.executable, "-m", *words], cwd=tmp_path, check=True)
        return pd.read_excel(tmp_path / "joined.xlsx", dtype=str).set_index("invoice")

    suppliers = run()["match_supplier"]
    assert (len(suppliers), suppliers["1012"]) == (16, "S13")
    assert suppliers[["1008", "1011"]].isna().all()  # two suppliers fit the first, none the second

    review = pd.read_excel(tmp_path / "review.xlsx", dtype=str)
    review.loc[(review["invoice"] == "1008") & (review["match_supplier"] == "S11"), "correct"] = (
        "yes"
    )
    review.to_excel(tmp_path / "review.xlsx", index=False)
    assert run()["match_supplier"]["1008"] == "S11"


def test_our_calls_in_the_migration_tables_run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    page, names = ROOT / "docs/migrating.md", {"pairs": random_pairs(40)}
    names["labels"] = np.linspace(1, 5, 40)
    exec(*blocks(page, "python"), names)
    calls = re.findall(r"`(scorer\..*?)`", page.read_text("utf-8"))
    assert len(calls) > 15
    for call in calls:
        exec(call, names)


def test_the_readmes_commands_run(tmp_path):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    for line in re.findall(r"^stsnn .*", "".join(blocks(ROOT / "README.md", "sh")), re.M):
        words = shlex.split(line, comments=True)
        subprocess.run([sys.executable, "-m", *words], cwd=tmp_path, check=True)
        assert "-o" not in words or (tmp_path / words[words.index("-o") + 1]).exists()
    assert len((tmp_path / "removed.csv").read_text().splitlines()) > 1


def test_the_readme_shows_real_output():
    session = "".join(blocks(ROOT / "README.md", "pycon"))
    example = doctest.DocTestParser().get_doctest(session, {}, "README", None, 0)
    assert example.examples
    assert doctest.DocTestRunner().run(example).failed == 0
    (console,) = blocks(ROOT / "README.md", "console")
    command, output = console.split("\n", 1)
    words = [sys.executable, "-m", *shlex.split(command)[1:]]
    assert subprocess.run(words, capture_output=True, text=True, check=True).stdout == output


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_commands_have_the_options_shown_and_links_lead_somewhere(page):
    from typer.main import get_command

    for line in re.findall(r"^stsnn (\w.*)", "".join(blocks(page, "sh")).replace("\\\n", ""), re.M):
        command, words = get_command(app), shlex.split(line, comments=True)
        while hasattr(command, "commands"):
            command = command.commands[words.pop(0)]
        known = {name for option in command.params for name in option.opts}
        assert {word for word in words if re.match("--?[a-z]", word)} <= known, line
    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        path = page.parent / (target or page.name)
        assert path.exists(), target
        if anchor:
            headings = re.findall("^#+ (.*)", path.read_text("utf-8").lower(), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", text).replace(" ", "-") for text in headings]

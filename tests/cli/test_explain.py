import html.parser
import json
from pathlib import Path

import pytest

PAIR = "The bridge is safe", "The old bridge is not safe"


def test_the_terminal_view(run, default):
    lines = run("explain", *PAIR).out.splitlines()
    assert lines[0] == f"score {default.score(*PAIR):.2f} of 5"
    assert "  1.00  bridge  bridge" in lines
    assert "  negation: (none) | not" in lines
    shown = [float(line.split()[0]) for line in lines[lines.index("contributions") + 1 :]]
    assert sum(shown) == pytest.approx(default.score(*PAIR), abs=0.04)


def test_json(run):
    found = json.loads(run("explain", *PAIR, "--json", "--model", "klue", "--domain", "smt").out)
    assert found["base"] + sum(found["contributions"].values()) == pytest.approx(
        found["score"], abs=1e-4
    )
    assert found["alignment"][1]["right"] == {"text": "bridge", "start": 8, "end": 14}


def test_the_page_is_whole_by_itself_and_keeps_texts_as_text(run):
    hostile = '<script>alert(1)</script> & "<img src=x>" not'
    assert run("explain", hostile, "a script", "--html", "why.html").code == 0
    tags, texts = [], []
    parser = html.parser.HTMLParser()
    parser.handle_starttag = lambda tag, attributes: tags.extend([tag, *dict(attributes)])
    parser.handle_data = texts.append
    parser.feed(Path("why.html").read_text(encoding="utf-8"))
    assert {"svg", "path"} <= set(tags)
    assert not {"script", "img", "src", "href"} & set(tags)
    assert hostile in texts


def test_control_characters_do_not_reach_the_terminal(run):
    printed = run("explain", "\x1b[[", "\x1b]]").out
    assert printed.startswith("score")
    assert "\x1b" not in printed


def test_empty_texts_and_a_bad_path(run):
    assert run("explain", "", "", "--html", "empty.html").out.startswith("score 0.00")
    assert "cannot write" in run("explain", *PAIR, "--html", "no/folder.html").err

"""Writes `index_2`: two small saved indexes, one with approximate neighbours, and their hits.

    python -m tests.storage.pin_index

Once a release has written the folder, it is never rewritten. `index_1` was made likewise.
"""

import json
from pathlib import Path

import stsnn
from stsnn.search import contents
from tests.helpers import random_pairs

FOLDER = Path(__file__).parent / "index_2"
EXPECTED = FOLDER / "hits.json"
KINDS = {"exact": contents.MOST_EXACT, "approximate": 100}
QUERIES = ["the old dog sings", "KX-TG6700B", "Łódź 1,500", "good creme"]


def pin():
    scorer, found = stsnn.load(FOLDER.with_name("format_2") / "spelled", "cpu"), {}
    texts = [*(text for pair in random_pairs(90, max_words=5) for text in pair), "kxtg6700b phone"]
    for kind, most_exact in KINDS.items():
        contents.MOST_EXACT = most_exact
        index = scorer.index(texts[:3], ["a", "é", 1000])
        index.add(texts[3:])
        index.remove(["a", 5])
        index.save(FOLDER / kind)
        found[kind] = index.search(QUERIES, top_k=2)
    EXPECTED.write_text(json.dumps(found, indent=1) + "\n", encoding="utf-8")


if __name__ == "__main__":
    pin()

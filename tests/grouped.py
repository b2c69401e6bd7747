"""Made-up tickets, whose group only a product's name or a topic word tells."""

import random

JARGON = [
    ("zorblat", "quenvix"),
    ("flimzor", "draxuul"),
    ("wubnek", "plythra"),
    ("skarnul", "vemtiq"),
    ("grolvex", "jundrap"),
]
_TOPICS = ["invoice", "garden", "printer", "ticket", "window"]
_FILLERS = "slow broken today again please urgent morning help strange missing update office"


def tickets(seed, each):
    generator, texts, groups = random.Random(seed), [], []
    for group, (names, topic) in enumerate(zip(JARGON, _TOPICS, strict=True)):
        for at in range(each):
            words = generator.sample(_FILLERS.split(), 5)
            texts.append(" ".join(["my", [*names, topic][at % 3], "is", *words]))
            groups.append(f"group {group}")
    return texts, groups


TEXTS, GROUPS = tickets(0, 15)

"""The ways in which two lists write one value differently."""

import datetime
import random
import string
from collections.abc import Callable

Variant = Callable[[str, random.Random], str]

LEGAL_FORMS = [
    ["Inc", "Inc.", "Incorporated"],
    ["Ltd", "Ltd.", "Limited"],
    ["Corp", "Corp.", "Corporation"],
    ["Co", "Co.", "Company", "& Co"],
    ["LLC", "L.L.C."],
    ["GmbH", "G.m.b.H."],
    ["SA", "S.A."],
    ["PLC", "p.l.c."],
    ["AG", "A.G.", "Aktiengesellschaft"],
    ["BV", "B.V.", "B. V."],
    ["NV", "N.V."],
    ["SpA", "S.p.A."],
    ["KK", "K.K.", "Kabushiki Kaisha"],
    ["Pty", "Pty Ltd", "Pty. Limited"],
]
FORMS = [word for same in LEGAL_FORMS for word in same]
STREETS = [
    ["Street", "St", "St."],
    ["Avenue", "Ave", "Av."],
    ["Road", "Rd", "Rd."],
    ["Boulevard", "Blvd"],
    ["Drive", "Dr"],
    ["Lane", "Ln"],
]
DIRECTIONS = [[name, name[0], f"{name[0]}."] for name in ("North", "South", "East", "West")]
TRADES = [
    ["International", "Intl", "Int."],
    ["Services", "Svcs", "Service"],
    ["Technologies", "Technology", "Tech"],
    ["Industries", "Ind.", "Industrial"],
    ["Manufacturing", "Mfg"],
    ["Laboratories", "Labs"],
    ["Center", "Centre", "Ctr"],
    ["University", "Univ."],
    ["Association", "Assn"],
    ["Institute", "Inst."],
    ["Group", "Grp"],
    *([name] for name in ("Holdings", "Systems", "Bank", "Foods", "Energy", "Cafe", "Grill")),
    *([name] for name in ("Restaurant", "School", "Hotel", "Medical", "Research", "Motors")),
]
_SPELLINGS = {word: same for same in LEGAL_FORMS + STREETS + DIRECTIONS + TRADES for word in same}


def typo(value: str, generator: random.Random) -> str:
    if len(value) < 3:
        return value
    at = generator.randrange(len(value) - 1)
    new = generator.choice(string.digits if value[at].isdigit() else string.ascii_lowercase + " ")
    middles = (
        new + value[at + 1],
        value[at + 1],
        value[at + 1] + value[at],
        new + value[at : at + 2],
    )
    return value[:at] + generator.choice(middles) + value[at + 2 :]


def respelled(value: str, generator: random.Random) -> str:
    return " ".join(generator.choice(_SPELLINGS.get(word, [word])) for word in value.split())


def shortened(value: str, generator: random.Random) -> str:
    """Without its last words, or one of the others."""
    words = value.split()
    if len(words) > 1:
        at = generator.randrange(1, len(words))
        words = words[: max(at, len(words) // 2)] if generator.random() < 0.6 else words
        if len(words) > 2 and generator.random() < 0.5:
            del words[generator.randrange(1, len(words))]
    return " ".join(words)


def abbreviated(value: str, generator: random.Random) -> str:
    words = value.split()
    if len(words) > 1:
        at = generator.randrange(len(words))
        if words[at].isalpha():
            words[at] = words[at][: generator.choice([1, 3, 4])] + generator.choice(["", "."])
    return " ".join(words)


def reordered(value: str, generator: random.Random) -> str:
    words = value.split()
    at = generator.randrange(len(words) or 1)
    return " ".join(words[at:] + words[:at])


def initials(value: str, generator: random.Random) -> str:
    """J. Smith, for each name of a list."""
    mark = generator.choice([". ", " "])
    names = (name.split() for name in value.split(",") if name.strip())
    return ", ".join(mark.join([*(part[0] for part in name[:-1]), name[-1]]) for name in names)


def other_legal_form(value: str, generator: random.Random) -> str:
    words = [word for word in value.split() if word not in FORMS]
    return " ".join(words + generator.sample(FORMS, generator.randint(0, 1)))


def other_trade(value: str, generator: random.Random) -> str:
    """Acme Foods Ltd as Acme Ltd, Acme Holdings Ltd or Acme Foods Research Ltd."""
    trades, words = [word for same in TRADES for word in same], value.split()
    own = [w for w in words if w not in FORMS and (w not in trades or generator.random() < 0.4)]
    more = generator.sample(trades, generator.randint(0, 2))
    return " ".join((own or words) + more + [word for word in words if word in FORMS])


def punctuated(value: str, generator: random.Random) -> str:
    start, _, last = value.rpartition(" ")
    marked = f"{start}, {last}" if start else f"{value}!"
    return generator.choice([f"{value}.", marked, value.replace(" ", "-", 1), f"The {value}"])


def joined(value: str, generator: random.Random) -> str:
    """With two words as one, or with its initials beside or in place of its first words."""
    words = value.split()
    if len(words) < 3 or generator.random() < 0.5:
        return value.replace(" ", "", 1)
    letters = "".join(word[0] for word in words[:3]).upper()
    return generator.choice([f"{value} ({letters})", " ".join([letters, *words[3:]])])


def other_price(value: str, generator: random.Random) -> str:
    try:
        return f"{float(value) * generator.lognormvariate(0, 0.15):.2f}"
    except ValueError:  # it has a typo already
        return value


def other_day(value: str, generator: random.Random) -> str:
    try:
        date = datetime.date.fromisoformat(value)
    except ValueError:
        return value
    return str(date + datetime.timedelta(generator.choice([-31, -1, 1, 2, 10, 365])))

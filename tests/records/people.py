import random


def people(count, seed=0):
    """Rows of a made-up name, town and trade."""
    generator = random.Random(seed)

    def word():
        return "".join(map(generator.choice, ["bdfgklmnprstv", "aeiou"] * 3))

    return [(f"{word()} {word()}", word(), word()) for _ in range(count)]

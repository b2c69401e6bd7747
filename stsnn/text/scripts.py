"""The scripts that put no spaces between words. A model of such a language reads characters."""

# The first and last code points of Thai and Lao, Myanmar, Khmer, kana and the ideographs
UNSPACED_SCRIPTS = (
    (0x0E00, 0x0EFF),
    (0x1000, 0x109F),
    (0x1780, 0x17FF),
    (0x3005, 0x30FF),
    (0x31F0, 0x9FFF),
    (0xFF66, 0xFF9F),
)
UNSPACED = "[{}]".format("".join(f"{chr(low)}-{chr(high)}" for low, high in UNSPACED_SCRIPTS))

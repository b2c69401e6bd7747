"""An explanation for a terminal, and as a web page that needs no other file and no script."""

import html
import itertools
import unicodedata
from collections.abc import Iterable

from stsnn.explain.explanation import Explanation, Word

_CELL = 9  # pixels a character; each word is fitted to its cells, whatever the font
_TEXTS = {"left": "first text", "right": "second text"}
_STYLE = """
body { font: 15px/1.5 system-ui, sans-serif; color: #1c2330; background: #fff; margin: 24px auto;
  max-width: 860px; padding: 0 16px }
h1 { font-size: 30px; margin: 0 0 8px } h1 small, .quiet { color: #5d6675; font-weight: 400 }
h1 small { font-size: 15px } h2 { font-size: 15px; margin: 18px 0 4px }
p { margin: 2px 0; overflow-wrap: anywhere }
.drawing { overflow-x: auto; margin-top: 14px }
svg text { font: 15px ui-monospace, monospace; fill: #1c2330 }
svg path { fill: none; stroke: #2563c9 } svg rect { fill: #e4edfb }
svg .unmatched rect { fill: #fff; stroke: #8a93a3; stroke-dasharray: 3 }
svg .contrast rect { fill: #fde3d3; stroke: #c2410c; stroke-dasharray: none }
td { padding: 1px 14px 1px 0; overflow-wrap: anywhere }
td.value { text-align: right; font-variant-numeric: tabular-nums; white-space: nowrap }
.bar { height: 12px; background: #2563c9 } .bar.less { background: #c2410c }
"""


def as_text(explanation: Explanation) -> str:
    lines = [f"score {explanation.score:.2f} of 5", f"equivalence {explanation.equivalence:.2f}"]
    if explanation.alignment:
        lines += ["", "aligned words"]
        width = max(len(link.left.text) for link in explanation.alignment)
        lines += [
            f"  {link.strength:.2f}  {link.left.text:{width}}  {link.right.text}"
            for link in explanation.alignment
        ]
    if explanation.unmatched_left or explanation.unmatched_right:
        both = _sides(explanation.unmatched_left, explanation.unmatched_right)
        lines += ["", "unmatched words", f"  {both}"]
    if explanation.contrasts:
        lines += ["", "contrasts"]
        lines += [f"  {one.kind}: {_sides(one.left, one.right)}" for one in explanation.contrasts]
    if explanation.differences:
        lines += ["", "differences"]
        lines += [
            f"  {one.strength:.2f}  {one.side:5}  {one.text}" for one in explanation.differences
        ]
    lines += ["", "contributions", f"  {explanation.base:5.2f}  base"]
    lines += [f"  {value:+5.2f}  {name}" for name, value in explanation.main_contributions()]
    # A text's control characters must not drive the terminal.
    return "\n".join("".join(c if c.isprintable() else "\ufffd" for c in line) for line in lines)


def as_html(explanation: Explanation) -> str:
    shown = explanation.main_contributions()
    largest = max((abs(value) for _, value in shown), default=1)
    rows = [f'<tr><td>base</td><td class="value">{explanation.base:.2f}</td><td></td></tr>']
    rows += [
        f'<tr><td>{html.escape(name)}</td><td class="value">{value:+.2f}</td><td>'
        f'<div class="bar{" less" * (value < 0)}" style="width:{240 * abs(value) / largest:.0f}px">'
        "</div></td></tr>"
        for name, value in shown
    ]
    contrasts = [
        f"<p>{one.kind}: {html.escape(_sides(one.left, one.right))}</p>"
        for one in explanation.contrasts
    ]
    differences = [
        f'<tr><td dir="auto">{html.escape(one.text)}</td><td class="quiet">{_TEXTS[one.side]}</td>'
        f'<td class="value">{one.strength:.2f}</td>'
        f'<td><div class="bar less" style="width:{120 * one.strength:.0f}px"></div></td></tr>'
        for one in explanation.differences
    ]
    return "\n".join(
        [
            '<!doctype html>\n<html lang="en">\n<meta charset="utf-8">',
            '<meta name="viewport" content="width=device-width, initial-scale=1">',
            f"<title>stsnn: {explanation.score:.2f} of 5</title>\n<style>{_STYLE}</style>",
            f"<h1>{explanation.score:.2f} <small>of 5</small></h1>",
            f'<p class="quiet">equivalence {explanation.equivalence:.2f}</p>',
            *(f'<p dir="auto">{html.escape(text)}</p>' for text in explanation.texts),
            f'<div class="drawing">{_drawing(explanation)}</div>',
            '<p class="quiet">Thicker lines are closer matches. Dashed: unmatched. '
            "Orange: a contrast.</p>",
            *(["<h2>Contrasts</h2>", *contrasts] if contrasts else []),
            *(["<h2>Differences</h2>\n<table>", *differences, "</table>"] if differences else []),
            "<h2>Contributions</h2>\n<table>",
            *rows,
            "</table>\n</html>\n",
        ]
    )


def _drawing(explanation: Explanation) -> str:
    """The two texts' words in two rows, with a curve for each link."""
    shapes, middles, right_edge = [], [], 0
    for side, unmatched, top in (
        ("left", explanation.unmatched_left, 2),
        ("right", explanation.unmatched_right, 102),
    ):
        linked = {getattr(link, side) for link in explanation.alignment}
        opposed = {word for one in explanation.contrasts for word in getattr(one, side)}
        words = sorted(linked.union(unmatched), key=lambda word: word.start)
        widths = [_CELL * _cells(word.text) for word in words]
        starts = list(itertools.accumulate((width + 20 for width in widths), initial=2))
        middles.append({w: x + 6 + n / 2 for w, x, n in zip(words, starts, widths, strict=False)})
        right_edge = max(right_edge, starts[-1])
        for word, x, width in zip(words, starts, widths, strict=False):
            kind = "contrast" if word in opposed else "linked" if word in linked else "unmatched"
            shapes.append(
                f'<g class="{kind}">'
                f'<rect x="{x}" y="{top}" width="{width + 12}" height="26" rx="5"/>'
                f'<text x="{x + 6}" y="{top + 18}" textLength="{width}">'
                f"{html.escape(word.text)}</text></g>"
            )
    for link in explanation.alignment:
        start, end = middles[0][link.left], middles[1][link.right]
        shapes.append(
            f'<path d="M{start} 28 C{start} 65 {end} 65 {end} 102" opacity="{link.strength:.2f}" '
            f'stroke-width="{4 * link.strength**2:.1f}"><title>{link.strength:.2f}</title></path>'
        )
    size = f'width="{right_edge}" height="130"'
    return f'<svg {size} role="img" aria-label="Aligned words">\n' + "\n".join(shapes) + "\n</svg>"


def _cells(text: str) -> int:
    spacing = (character for character in text if not unicodedata.combining(character))
    return sum(2 if unicodedata.east_asian_width(character) in "WF" else 1 for character in spacing)


def _sides(left: Iterable[Word], right: Iterable[Word]) -> str:
    return " | ".join(" ".join(word.text for word in side) or "(none)" for side in (left, right))

"""Draw the README's plot from the output of `benchmark.py --json`, on standard input."""

import json
import sys
from pathlib import Path

from matplotlib.figure import Figure


def main() -> None:
    systems = json.load(sys.stdin)["peers"]
    figure = Figure(figsize=(6.4, 3.2), layout="constrained")
    axes = figure.add_subplot(xscale="log", ylim=(74, 88))
    rates = [row["pairs/s"] for row in systems.values()]
    axes.set_xlim(min(rates) / 4, max(rates) * 2)
    axes.set(xlabel="pairs a second on the CPU", ylabel="STS-B test, Spearman x 100")
    axes.spines[["top", "right"]].set_visible(False)
    for name, row in systems.items():
        colour, label = ("#2563c9", "stsnn") if name == "default" else ("#5d6675", name)
        if "STS-B test" in row:
            point = row["pairs/s"], row["STS-B test"]
            axes.scatter(*point, color=colour, s=50)
            axes.annotate(
                label, point, (0, 8), textcoords="offset points", ha="center", color=colour
            )
        elif name == "model2vec":  # timed with random weights, so it has no accuracy
            axes.axvline(row["pairs/s"], color=colour, linestyle=":")
            axes.text(
                1.1 * row["pairs/s"], 74.3, "model2vec (speed only)", rotation=90, color=colour
            )
    figure.savefig(Path(__file__).parents[1] / "docs/images/peers.png", dpi=130)


if __name__ == "__main__":
    main()

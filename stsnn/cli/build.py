"""`stsnn build`."""

from pathlib import Path
from typing import Annotated

import typer

from stsnn.cli.outputs import writes
from stsnn.errors import InputError

app = typer.Typer(
    help="Build your own word tables, or a model from a config.",
    no_args_is_help=True,
    rich_markup_mode=None,
)

Texts = Annotated[
    list[Path],
    typer.Argument(
        metavar="CORPUS...", help="UTF-8 text, with one sentence or paragraph per line."
    ),
]
Output = Annotated[Path, typer.Option("--output", "-o", metavar="OUT", help="The file to write.")]
Form = Annotated[
    str, typer.Option(help="The word form that features read: surface, lemma or stem.")
]
WordClass = Annotated[
    str, typer.Option(help="The words to count: all, content, non_stop, nouns, ...")
]
Window = Annotated[int, typer.Option(min=1, help="How many words apart two words may stand.")]
Size = Annotated[int, typer.Option(min=2, help="How many of the commonest words to keep.")]
MinCount = Annotated[int, typer.Option(min=1, help="How often a word must occur.")]
ContextCount = Annotated[int, typer.Option(min=1, help="How many common words serve as contexts.")]
Dimensions = Annotated[int, typer.Option(min=1, help="How many dimensions the SVD keeps.")]
Ratings = Annotated[
    Path, typer.Option(metavar="FILE", help="Word pairs rated from 0 to 10, such as WordSim-353.")
]
WordSim = Annotated[
    list[Path] | None,
    typer.Option(metavar="FILE", help="Measure on rated word pairs; may be given several times."),
]


@app.command()
@writes("output")
def pmi(
    corpus: Texts,
    output: Output,
    alpha: Annotated[float, typer.Option(min=0, max=1, help="1 gives plain PMI.")] = 0.8,
    window: Window = 10,
    max_pairs: Annotated[
        int, typer.Option(min=2, help="How many of the commonest pairs to keep.")
    ] = 2_000_000,
    form: Form = "lemma",
    words: WordClass = "content",
    vocabulary: Size = 60_000,
    min_count: MinCount = 3,
    wordsim: WordSim = None,
) -> None:
    """Pointwise mutual information, with DeepPurple's exponent."""
    from stsnn.builders.tables.counted_tables import Counting, build_pmi
    from stsnn.cli.building import from_corpus

    settings = (Counting(vocabulary, min_count, window), alpha, max_pairs)
    from_corpus(build_pmi, settings, corpus, form, words, output, wordsim)


@app.command()
@writes("output")
def contexts(
    corpus: Texts,
    output: Output,
    window: Window = 1,
    contexts: ContextCount = 8192,
    form: Form = "lemma",
    words: WordClass = "all",
    vocabulary: Size = 30_000,
    min_count: MinCount = 3,
    wordsim: WordSim = None,
) -> None:
    """The cosine of binary context vectors."""
    from stsnn.builders.tables.counted_tables import Counting, build_contexts
    from stsnn.cli.building import from_corpus

    settings = (Counting(vocabulary, min_count, window), contexts)
    from_corpus(build_contexts, settings, corpus, form, words, output, wordsim)


@app.command()
@writes("output")
def network(
    corpus: Texts,
    output: Output,
    metric: Annotated[str, typer.Option(help="maximum-sense or attributional.")] = "maximum-sense",
    base: Annotated[str, typer.Option(help="What defines neighbours: pmi or contexts.")] = "pmi",
    neighbours: Annotated[
        int | None,
        typer.Option(
            min=2, help="Neighbours per word. The default is 30, or 300 for attributional."
        ),
    ] = None,
    keep: Annotated[int, typer.Option(min=1, help="How many partners of a word to keep.")] = 1000,
    window: Window = 10,
    form: Form = "lemma",
    words: WordClass = "content",
    vocabulary: Size = 15_000,
    min_count: MinCount = 3,
    wordsim: WordSim = None,
) -> None:
    """Similarity through each word's neighbourhood. Memory grows with the vocabulary squared."""
    from stsnn.builders.tables.counted_tables import Counting, build_network
    from stsnn.cli.building import from_corpus

    settings = (Counting(vocabulary, min_count, window), metric, base, neighbours, keep)
    from_corpus(build_network, settings, corpus, form, words, output, wordsim)


@app.command()
@writes("output")
def affect(
    corpus: Texts,
    output: Output,
    norms: Annotated[Path, typer.Option(metavar="FILE", help="Ratings from 1 to 9, such as ANEW.")],
    columns: Annotated[
        tuple[str, str, str] | None,
        typer.Option(metavar="WORD VALENCE AROUSAL", help="The norms' columns."),
    ] = None,
    seeds: Annotated[int, typer.Option(min=1, help="How many rated words serve as seeds.")] = 1500,
    window: Window = 4,
    contexts: ContextCount = 20_000,
    form: Form = "lemma",
    words: WordClass = "content",
    vocabulary: Size = 60_000,
    min_count: MinCount = 3,
) -> None:
    """Valence and arousal for every word, from its similarity to rated seed words."""
    from stsnn.builders.tables.counted_tables import Counting, build_affect
    from stsnn.cli.building import from_corpus

    settings = (Counting(vocabulary, min_count, window), norms, contexts, seeds, columns)
    from_corpus(build_affect, settings, corpus, form, words, output, None, norms)


@app.command()
@writes("output")
def distributional(
    corpus: Texts,
    output: Output,
    ratings: Ratings,
    weighting: Annotated[str, typer.Option(help="log-likelihood or ppmi.")] = "log-likelihood",
    window: Window = 2,
    words: WordClass = "all",
    vocabulary: Size = 30_000,
    contexts: ContextCount = 30_000,
    dimensions: Dimensions = 300,
    min_count: MinCount = 3,
) -> None:
    """KLUE's vectors of tagged lemmas, with neighbour ranks and the composite similarity."""
    from stsnn.builders.tables.counted_tables import Counting, build_distributional
    from stsnn.cli.building import from_corpus

    counting = Counting(2 * max(vocabulary, contexts), min_count, window)  # function words too
    settings = (counting, weighting, vocabulary, contexts, dimensions, ratings)
    from_corpus(
        build_distributional, settings, corpus, "tagged_lemma", words, output, None, ratings
    )


@app.command()
@writes("output")
def memory(
    file: Annotated[Path, typer.Argument(metavar="FILE", help="Lines of word, link, word, score.")],
    output: Output,
    ratings: Ratings,
    dimensions: Dimensions = 300,
) -> None:
    """KLUE's vectors from a Distributional Memory file, plain or gzipped."""
    from stsnn.builders.tables.counted_tables import build_memory
    from stsnn.cli.building import check_paths, parts_from, save_and_report

    check_paths([file, ratings], output)
    parts = parts_from("deeppurple")
    built = build_memory(file, parts["folding"][0], dimensions, ratings)
    save_and_report(built, [file, ratings], "tagged_lemma", parts, output, None)


@app.command()
@writes("output")
def vectors(
    file: Annotated[
        Path, typer.Argument(metavar="FILE", help="word2vec or GloVe vectors, as text.")
    ],
    output: Output,
    vocabulary: Annotated[int, typer.Option(min=1, help="How many entries to read.")] = 200_000,
    wordsim: WordSim = None,
) -> None:
    """A table from your own word vectors."""
    from stsnn.builders.tables.user_vectors import read_vectors
    from stsnn.cli.building import check_paths, parts_from, save_and_report

    check_paths([file, *(wordsim or [])], output)
    parts = parts_from("deeppurple")
    table = read_vectors(file, parts["folding"][0], vocabulary)
    save_and_report(
        (table, {"words": table.vocabulary.size}), [file], "surface", parts, output, wordsim
    )


@app.command()
@writes("output", folder=True)
def model(
    config: Annotated[Path, typer.Argument(metavar="CONFIG", help="A YAML file.")],
    files: Annotated[
        list[Path], typer.Argument(metavar="FILE...", help="Pairs scored from 0 to 5.")
    ],
    output: Annotated[
        Path, typer.Option("--output", "-o", metavar="FOLDER", help="Where to save.")
    ],
    base: Annotated[
        str, typer.Option(metavar="M", help="The model whose tagger and tables are reused.")
    ] = "deeppurple",
    table: Annotated[
        list[str] | None,
        typer.Option(
            metavar="NAME=FILE", help="A table from stsnn build; may be given several times."
        ),
    ] = None,
    select: Annotated[
        bool, typer.Option("--select", help="Run backward feature selection.")
    ] = False,
) -> None:
    """Assemble the model that a config describes, and fit its head."""
    from stsnn.builders.assemble import assemble
    from stsnn.cli.building import parts_from
    from stsnn.model.config import Config
    from stsnn.storage.checkpoint import save_checkpoint
    from stsnn.storage.table_file import load_table

    described, parts = Config.from_yaml(config), parts_from(base)
    for name, _, path in (choice.partition("=") for choice in table or []):
        if name not in described.tables or not path:
            raise InputError(
                f"--table takes NAME=FILE, with a name out of: {', '.join(described.tables)}"
            )
        parts[f"table.{name}"] = load_table(Path(path))
    checkpoint = assemble(described, parts, files, select)
    save_checkpoint(checkpoint, output)
    typer.echo("\n".join(checkpoint.model.feature_names))

"""Made-up data and corpus folders, and a WordNet that is quick to walk."""

import gzip

HELD_OUT_FILES = [
    "stsb/sts-dev.csv",
    "stsb/sts-test.csv",
    "sick/SICK_test_annotated.txt",
    *(f"sts{year}/OnWN.test.tsv" for year in (2012, 2013, 2014)),
    "paws/dev.tsv",
    "semrel/dev.tsv",
    "sts2012/SMTeuroparl.train.tsv",
    *(
        f"matching/{name}.{part}.tsv"
        for name in ("abt-buy", "banking77", "curekart")
        for part in ("corpus", "queries")
    ),
]


def write_files(folder, files):
    """`files` has each name's lines."""
    for name, lines in files.items():
        content = "".join(f"{line}\n" for line in lines).encode()
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(gzip.compress(content) if name.endswith(".gz") else content)
    return folder


def write_data(folder, files):
    return write_files(folder, {name: [] for name in HELD_OUT_FILES} | files)


def few_senses(wordnet, words):
    """A WordNet that lists only the senses of these words."""

    class Few:
        def all_synsets(self):
            return [sense for word in words for sense in wordnet.synsets(word)]

        def __getattr__(self, name):
            return getattr(wordnet, name)

    return Few()

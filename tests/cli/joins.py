"""Two small tables, and what the tests of `match` and `group` do with them."""

import io

import pandas as pd

LEFT = pd.DataFrame(
    [
        ["001", "Acme Tools Ltd", "Leeds", "GB"],
        ["002", "Acme Tools", "Tampa", "US"],
        ["003", "Zenith Café", "", "GB"],
        ["004", "", "", ""],
        ["005", "Bananas Unlimited", "Quito", "EC"],
    ],
    columns=["id", "name", "city", "country"],
)
RIGHT = pd.DataFrame(
    [
        ["a", "Acme Tools", "Leeds", "gb"],
        ["b", "Acme Tools Ltd", "Tampa", "US"],
        ["c", "Zenith Cafe", "York", "GB"],
        ["d", "Orbit Paper", "Hull", "GB"],
        ["e", "Juniper Glass", "Reno", "US"],
    ],
    columns=["code", "title", "town", "land"],
)
COLUMNS = ["--columns", "name", "title", "--columns", "city", "town"]


def printed(result):
    assert result.code == 0, result.err
    return pd.read_csv(io.StringIO(result.out), sep="\t", dtype=str, keep_default_na=False)

import pickle
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import torch
from numpy.testing import assert_allclose, assert_array_equal

import stsnn
from stsnn.heads.base import HeadInput
from tests.engines import both_engines
from tests.helpers import EDGE_PAIRS, needs_cuda, random_pairs, tensors

pytestmark = both_engines

PAIRS = [
    ("A man sings.", "A guy is singing."),
    ("None", "NA"),
    ("Two dogs run in a field.", "A dog sleeps."),
]
FRAME = pd.DataFrame(PAIRS, index=[7, 2, 40], columns=["b", "a"])
TABLE = pa.table({"x": [left for left, _ in PAIRS], "y": [right for _, right in PAIRS]})


@pytest.mark.parametrize(
    "make",
    [
        lambda: iter(PAIRS),
        lambda: [list(pair) for pair in PAIRS],
        lambda: list(FRAME.itertuples(index=False)),
        lambda: list(np.array(PAIRS)),
        lambda: np.array(PAIRS),
        lambda: np.array(PAIRS, dtype=object),
        lambda: FRAME,
        lambda: FRAME.astype(object),
        lambda: FRAME.astype("category"),
        lambda: TABLE,
        lambda: TABLE.to_batches()[0],
        lambda: TABLE.to_reader(max_chunksize=2),
        lambda: pl.DataFrame(TABLE),
        lambda: pl.DataFrame(TABLE).cast(
            {"x": pl.Categorical, "y": pl.Enum(TABLE["y"].to_pylist())}
        ),
        lambda: pa.concat_tables([TABLE[:1], TABLE[1:]]),
        lambda: pa.concat_tables([TABLE, TABLE]).combine_chunks()[3:],
        lambda: TABLE.cast(pa.schema({"x": pa.string_view(), "y": pa.large_string()})),
    ],
)
def test_takes_any_container_by_position(default, make):
    scores = default.predict(make())
    assert scores.dtype == np.float32
    assert_allclose(scores, [default.score(*pair) for pair in PAIRS], atol=1e-4)


@pytest.mark.parametrize("nothing", [[], np.empty((0, 2)), FRAME[:0], TABLE[:0]])
def test_no_pairs_give_empty_arrays(default, nothing):
    assert default.predict(nothing).shape == (0,)
    assert default.features(nothing).shape == (0, len(default.feature_names))


@pytest.mark.parametrize(
    ("pairs", "message"),
    [
        ("ab", "sequence of two-string rows, not str"),
        (None, "not NoneType"),
        ({"a": "b"}, "not dict"),
        (["ab", "cd"], "row 0: expected a pair of texts, not str"),
        ([("a", "b"), None], "row 1: expected a pair"),
        ([("a", "b"), ("a", "b", "c")], "row 1: expected a pair of texts, not 3 values"),
        ([("a", "b"), ("a", 7)], "row 1: the second text is int"),
        ([("a", "b"), (b"a", "b")], "row 1: the first text is bytes"),
        ([("a", "b"), ("\ud800", "b")], "row 1: the first text holds a lone surrogate"),
        (pa.table({"a": [1], "b": ["x"]}), "row 0: the first text is int"),
        (FRAME.assign(c=1), "two columns, not 3"),
        (np.array([["a"]]), "two columns, not 1"),
        (TABLE.select([0]).to_reader(), "two columns, not 1"),
        (pl.DataFrame({"a": ["x", None], "b": "y"}).cast(pl.Categorical), "row 1: .* is missing"),
    ],
)
def test_bad_pairs_get_an_error_that_names_the_cause(default, pairs, message):
    with pytest.raises(stsnn.InputError, match=message):
        default.predict(pairs)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"batch_size": 0}, "batch_size"),
        ({"batch_size": 2.5}, "batch_size"),
        ({"domain": "news"}, "unknown domain 'news'; this model has none"),
        ({"domain": [None]}, "1 domains for 3 pairs"),
    ],
)
def test_bad_arguments_are_refused(default, arguments, message):
    with pytest.raises(stsnn.InputError, match=message):
        default.predict(PAIRS, **arguments)


def test_a_domain_is_one_for_all_rows_or_one_for_each():
    scorer = stsnn.load("deeppurple")
    assert scorer.domains == ["MSRpar", "MSRvid", "OnWN", "SMTeuroparl", "SMTnews"]
    domains = ["OnWN", None, "MSRvid"]
    alone = [scorer.score(*PAIRS[0], domain=domain) for domain in domains]
    assert len(set(alone)) == 3
    rows = [PAIRS[0], (None, "skipped"), PAIRS[0], PAIRS[0]]
    scores = scorer.predict(
        rows, domain=np.array(["OnWN", "OnWN", None, "MSRvid"]), skip_errors=True
    )
    assert_allclose(scores[[0, 2, 3]], alone, atol=1e-5)
    with pytest.raises(
        stsnn.InputError, match="row 1: unknown domain 'news'; this model has MSRpar"
    ):
        scorer.predict(PAIRS, domain=["OnWN", "news", None])


@pytest.mark.parametrize(
    "pair",
    [("Zorblat quindled", "Frumwick sploofed"), ("???", "$$"), ("It is his.", "Were they there?")],
)
def test_unrelated_odd_texts_stay_well_below_5(shipped, pair):
    assert shipped.score(*pair) < 3.5


def test_a_row_error_survives_the_trip_from_a_worker_process():
    error = pickle.loads(pickle.dumps(stsnn.RowError(3, "the first text is missing")))
    assert (error.row, str(error)) == (3, "row 3: the first text is missing")


def test_the_score_is_the_head_over_the_features(default, tensor):
    features = torch.from_numpy(default.features(PAIRS))
    by_hand = tensor.module.head(HeadInput(features, None, None)).detach()
    ceiling = tensor.module.spelling.highest_score
    assert_allclose(default.predict(PAIRS), by_hand.clamp(0, ceiling), atol=1e-5)


@pytest.mark.parametrize(
    ("left", "right", "low", "high"),
    [
        ("A man sings.", "A guy is singing.", 3.5, 5),
        ("The goverment anounced cuts", "The government announced cuts", 3, 5),
        ("A man sings.", "Stocks fell on Monday.", 0, 1),
        ("Zorblat quindled", "Frumwick sploofed", 0, 2),
        ("???", "$$", 0, 2.5),
        ("It is his.", "Were they there?", 0, 2.5),
    ],
)
def test_default_scores_make_sense(default, left, right, low, high):
    assert low <= default.score(left, right) < high


@pytest.mark.parametrize("length", [7, 30, 300])
def test_unknown_words_are_not_alike_for_being_unknown(default, length):
    letters = np.random.default_rng(0).integers(ord("a"), ord("z") + 1, (50, 2, length), np.uint8)
    assert default.predict(letters.view(f"S{length}")[..., 0].astype(str)).max() < 2


@pytest.mark.parametrize("device", ["cpu", pytest.param("cuda", marks=needs_cuda)])
def test_gradients_are_finite_with_empty_and_identical_texts(device):
    module = stsnn.load(device=device).module.requires_grad_()
    module(*tensors(EDGE_PAIRS + PAIRS, device)).sum().backward()
    for name, parameter in module.named_parameters():
        assert parameter.grad.isfinite().all(), name
        assert parameter.grad.any(), name


def test_the_scripted_module_gives_the_same_scores(shipped, tmp_path):
    pairs = EDGE_PAIRS + random_pairs(100)
    torch.jit.script(shipped._checkpoint.model).save(tmp_path / "module.pt")
    scores = torch.jit.load(tmp_path / "module.pt")(*tensors(pairs))
    assert_allclose(scores.detach(), shipped.predict(pairs), atol=1e-4)


def test_the_module_takes_sliced_arrow_buffers(default, tensor):
    left_data, left_offsets, right_data, right_offsets = tensors(PAIRS)
    scores = tensor.module(left_data, left_offsets[1:].int(), right_data, right_offsets[1:].int())
    assert_allclose(scores.detach(), default.predict(PAIRS[1:]), atol=1e-5)


def test_eight_threads_get_the_serial_results(default):
    jobs = [random_pairs(200, seed) for seed in range(16)]
    with ThreadPoolExecutor(8) as pool:
        for pairs, scores in zip(jobs, list(pool.map(default.predict, jobs)), strict=True):
            assert_allclose(scores, default.predict(pairs), atol=1e-5)


def test_a_million_novel_words_leave_nothing_behind(default):
    def held():
        module = default._checkpoint.model
        return sum(item.numel() for item in [*module.parameters(), *module.buffers()])

    before, size = default.predict(PAIRS), (held(), len(pickle.dumps(default)))
    letters = np.random.default_rng(0).integers(ord("a"), ord("z") + 1, (1_000_000, 7), np.uint8)
    letters[:, -1] = ord(" ")
    assert np.isfinite(
        default.predict(letters.reshape(-1, 2, 70).view("S70")[..., 0].astype(str))
    ).all()
    assert (held(), len(pickle.dumps(default))) == size
    assert_array_equal(default.predict(PAIRS), before)


@pytest.mark.parametrize(
    ("device", "message"), [("tpu", "unknown device"), ("cuda:99", "not avail")]
)
def test_a_wrong_device_is_named(device, message):
    with pytest.raises(stsnn.DeviceError, match=message):
        stsnn.load(device=device)


def test_help_does_not_import_torch():
    code = "import sys, stsnn.cli; sys.exit('torch' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0


def test_encode_gives_nan_for_skipped_texts(default):
    texts = [None, "A man sings.", "word " * 2000, "", "A dog sleeps."]
    with pytest.raises(stsnn.RowError, match="row 0"):
        default.encode(texts)
    vectors = default.encode(texts, skip_errors=True)
    assert np.isnan(vectors[[0, 2]]).all()
    assert_allclose(vectors[[1, 3, 4]], default.encode([texts[1], "", texts[4]]), atol=1e-6)


@pytest.mark.parametrize("one_to_one", [False, True])
def test_match_passes_over_skipped_texts(default, one_to_one):
    left, right = [None, "A man sings.", "word " * 2000], ["word " * 2000, None, "A guy sings."]
    with pytest.raises(stsnn.RowError, match="row 0"):
        default.match(left, right, one_to_one=one_to_one)
    found = default.match(left, right, one_to_one=one_to_one, skip_errors=True)
    assert [[hit["id"] for hit in hits] for hits in found] == [[], [2], []]


@pytest.mark.parametrize("kind", [pl.String, pl.Categorical, pl.Enum(["b", "unused", "a"])])
def test_texts_come_as_a_polars_column_or_a_reader_of_one(default, kind):
    column = pl.Series(["a", None, "b", "a"], dtype=kind)
    table = pa.table(column.to_frame("text"))
    expected = default.encode(column.to_list(), skip_errors=True)
    for texts in (column, table["text"], table.to_reader(max_chunksize=3)):
        assert_array_equal(default.encode(texts, skip_errors=True), expected)
    with pytest.raises(stsnn.InputError, match="one column of strings, not 2"):
        default.encode(TABLE.to_reader())

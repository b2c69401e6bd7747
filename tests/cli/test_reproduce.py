import json

import pytest

import stsnn


def rows_of(result):
    assert result.code == 0, result.err
    return [{row["name"]: row for row in table["rows"]} for table in json.loads(result.out)]


def test_deeppurple_reaches_its_floor_and_is_the_shipped_model(run, data):
    features, runs = rows_of(run("reproduce", "deeppurple", "--json"))
    assert (list(features), list(runs)) == (["L", "L+S", "L+S+A"], ["linear", "length", "adapt"])
    assert runs["linear"]["paper"]["mean"] == pytest.approx(0.570, abs=0.0005)
    assert runs["linear"]["ours"]["mean"] >= 0.55
    assert "SMT" not in runs["linear"]["ours"]
    for model, name in (("deeppurple", "linear"), ("deeppurple-length", "length")):
        assert len(stsnn.load(model).feature_names) == 15
        shipped = run("evaluate", data / "sts2013/FNWN.test.tsv", "--model", model, "--json")
        pearson = json.loads(shipped.out)["weighted"]["pearson"]
        assert pearson == pytest.approx(runs[name]["ours"]["FNWN"], abs=0.01)


def test_klue_reaches_its_floors(run, data):
    learners, alphas, pools, groups, shipped = rows_of(run("reproduce", "klue", "--json"))
    assert [len(table) for table in (learners, alphas, pools, groups)] == [5, 7, 6, 13]
    assert learners["ridge"]["paper"]["mean"] == pytest.approx(0.635, abs=0.0005)
    assert learners["ridge"]["ours"]["mean"] >= 0.62
    assert shipped["shipped"]["ours"]["mean"] >= 0.62
    plain = run("evaluate", data / "sts2013/FNWN.test.tsv", "--model", "klue", "--json")
    pearson = json.loads(plain.out)["weighted"]["pearson"]
    assert pearson == pytest.approx(shipped["shipped, no domain"]["ours"]["FNWN"], abs=1e-4)
    for name in ("headlines", "OnWN", "FNWN"):
        assert groups["WN"]["ours"][name] == pytest.approx(groups["WN"]["paper"][name], abs=0.05)


def test_smt_is_said_to_be_absent_unless_it_is_given(run, data):
    assert "SMT is licensed by the LDC" in run("reproduce", "deeppurple").out
    stand_in = data / "sts2013/headlines.test.tsv"
    linear = rows_of(run("reproduce", "deeppurple", "--json", "--smt", stand_in))[1]["linear"]
    assert linear["ours"]["SMT"] == linear["ours"]["headlines"]


@pytest.mark.parametrize(("flags", "message"), [((), "--data"), (("--data", "."), "no .tsv files")])
def test_absent_data_is_named(run, monkeypatch, flags, message):
    monkeypatch.delenv("STSNN_DATA", raising=False)
    result = run("reproduce", "deeppurple", *flags)
    assert result.code == 1
    assert message in result.err

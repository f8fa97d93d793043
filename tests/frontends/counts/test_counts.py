import json
import os

import pytest
from hypothesis import given
from hypothesis import strategies as st

import fhecast as fc
from fhecast.frontends.counts.reading import read_counts
from fhecast.ir.operations import OPERATIONS
from support.programs import fhecast

EXPECTED = [("mult", 16, 3), ("rotate", 1218, None), ("mult_plain", 32, 10)]
CSV = "operation,count,level\nmult,16,3\nrotate,1218,\nmult_plain,32,10\n"
CRYPTORACLE = """
name: "mine"  # from the CSV
title: mine
description: A program
event_type: Time
primitive_benchmarks: "../datasets/amd/primitives/resnet-logreg-primitives.csv"
actual_benchmarks: "../datasets/amd/workloads/other.csv"
parameters: {security_standard_level: "128c", n: 12, depth: 14, num_threads: sweep}
operation_counts:
  CKKS_Mult_Plaintext: 40
  CKKS_MultNoRelin: 2
  CKKS_Logistic: 10
  CKKS_Add_Many: 2
statistic: mean
"""


def saved(tmp_path, name, text, encoding="utf-8"):
    (tmp_path / name).write_text(text, encoding=encoding, newline="")
    return tmp_path / name


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("c.csv", CSV),
        ("c.CSV", "\ufeff" + CSV.replace("\n", "\r\n")),
        ("c.csv", CSV.replace("\n", "\r")),
        ("c.csv", CSV.replace("level", "Level (left)").replace("1218", "1\u00a0218")),
        ("c.csv", "# operation,count\n" + CSV + "#add,5,1\nTotal,1266,\n"),
        ("c.csv", "#,op,count,level\n#1,mult,16,3\n2,rotate,1218,\n#3,mult_plain,32,10\n"),
        ("c.csv", "sep=;\n" + CSV.replace(",", ";").replace("16", "16,0").replace("1218", "1.218")),
        ("c.csv", "My counts, 2026,\n,,\n" + CSV.replace("\nrotate", "\n,,\n\nrotate")),
        ("c.tsv", CSV.replace(",", "\t").replace("1218", "1 218")),
        ("c.csv", CSV.replace("1218", '"1,218"').replace(",", ", ", 2).upper()),
        (
            "c.csv",
            "Level,Notes,Count,Op\n3,x,16,EvalMult\ntop,,1218,CKKS_Rotate\n"
            "10,,32,EvalMult (Plaintext)",
        ),
        (
            "c.yaml",
            "mult: {count: 016, level: 3}\nrotate: 1218\nmult_plain: {count: 32, level: 10}",
        ),
        (
            "c.json",
            json.dumps(
                [{"operation": o, "count": c, "level": v} for o, c, v in EXPECTED], indent="\t"
            ),
        ),
        (
            "c.json",
            json.dumps({"operations": [{"op": o, "count": c, "level": v} for o, c, v in EXPECTED]}),
        ),
    ],
)
def test_every_way_of_saving_gives_the_same_counts(tmp_path, name, text):
    assert [entry[:3] for entry in read_counts(saved(tmp_path, name, text)).entries] == EXPECTED


@given(
    st.dictionaries(st.sampled_from(OPERATIONS), st.integers(1, 10**9), min_size=1),
    st.sampled_from(",;\t"),
    st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]),
)
def test_any_counts_survive_a_table(tmp_path, counts, delimiter, encoding):
    lines = [
        f"{op}{delimiter}{count}\r\n" for op, count in [("operation", "count"), *counts.items()]
    ]
    read = read_counts(saved(tmp_path, "c.csv", "".join(lines), encoding))
    assert {entry.op: entry.times for entry in read.entries} == counts


@given(st.text('mult:,;-[]{}"\n 019.e#&*', max_size=30), st.sampled_from(["c.csv", "c.yaml"]))
def test_no_text_gets_anything_but_counts_or_a_refusal(tmp_path, text, name):
    try:
        header = "operation,count\n" * (name == "c.csv")
        assert read_counts(saved(tmp_path, name, header + text)).entries
    except fc.InputError as refusal:
        assert name in str(refusal)  # noqa: PT017


def test_cryptoracles_yaml_is_read_as_it_is(tmp_path):
    path = saved(tmp_path, "c.yaml", CRYPTORACLE)
    counts = read_counts(path)
    assert counts.parameters == {"security": "128", "depth": 14}
    assert (counts.statistic, counts.published_file) == ("mean", "resnet-logreg-primitives")
    forecast = fc.predict(path)
    assert forecast.operations == {
        "add": 16,
        "chebyshev_function": 10,
        "mult_no_relin": 2,
        "mult_plain": 40,
    }
    assert (forecast.parameters["log_n"], forecast.synthetic) == (16, True)
    assert [row["threads"] for row in forecast.by_threads] == [1, 2]
    assert fc.predict(path, log_n=13, threads=2).by_threads == []


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        (
            "c.csv",
            CSV.replace("rotate", "rotat"),
            "line 3: unknown operation 'rotat'. Did you mean 'rotate'",
        ),
        ("c.csv", CSV.replace("16", "-16"), "line 2: the count is -16"),
        ("c.csv", CSV.replace("16", "1.5"), "line 2: the count is 1.5"),
        ("c.csv", CSV.replace("16", "many"), "line 2: 'many' is not a number"),
        ("c.csv", CSV.replace("16", ""), "line 2: the count of mult is missing"),
        ("c.csv", CSV.replace(",10", ",11"), "line 4: level 11 is beyond the depth, 10"),
        ("c.csv", CSV.replace(",3", ",0"), "line 2: mult cannot run with 0 levels left"),
        ("c.csv", CSV.replace(",", ";").replace("1218", "1.000"), "line 3: .* thousands separator"),
        ("c.csv", CSV.replace("32,10", "1,032,10"), "line 4: there are more cells"),
        ("c.csv", CSV.replace("level", "levle"), "unknown column 'levle'. Did you mean 'level'"),
        ("c.csv", CSV.replace("level", "levels used"), "unknown column 'levels used'"),
        ("c.csv", CSV.replace("level", "count"), "two columns that mean 'count'"),
        ("c.csv", CSV.replace("1218", "3.000"), "line 3: .* thousands separator"),
        ("c.csv", 'op,count,note\nmult,1,"wide\nadd,2,\n', "line 2: a quote opens here"),
        ("c.yaml", "mult: 3.000", "at 'mult': .* thousands separator"),
        ("c.yaml", "- {op: mult, operation: add, count: 1}", "'op' and 'operation' mean the same"),
        ("c.yaml", "parameters: {n: 14, log_n: 15}\noperations: {add: 1}", "mean the same"),
        ("c.yaml", "parameters: {depth: n/a}\noperations: {add: 1}", "in parameters: .*n/a"),
        ("c.csv", "name,price\napple,3\n", "no header with the columns operation, count"),
        ("c.csv", "operation,count\n", "counts no operation"),
        ("c.yaml", "mult: -3", "at 'mult': the count is -3"),
        ("c.yaml", "mult: true", "at 'mult': the count is True"),
        (
            "c.yaml",
            "- {operation: mult, cuont: 3}",
            "entry 1: unknown key 'cuont'. Did you mean 'count'",
        ),
        ("c.yaml", CRYPTORACLE.replace("depth", "dept"), "in parameters: unknown key 'dept'"),
        (
            "c.yaml",
            CRYPTORACLE.replace("operation_counts", "operation_count"),
            "Did you mean 'operation_counts'",
        ),
        ("c.yaml", "operation_count: {mult: 3}", "Did you mean 'operation_counts'"),
    ],
)
def test_a_mistake_is_named_with_its_file_and_place(tmp_path, name, text, message):
    with pytest.raises(fc.InputError, match=message) as refusal:
        fc.predict(saved(tmp_path, name, text), depth=10)
    assert name in str(refusal.value)


def test_a_column_or_row_that_is_not_priced_is_named(tmp_path, caplog):
    read_counts(saved(tmp_path, "c.csv", "op,count,stage\nmult,2,first\n#add,3,second\n"))
    assert "line 3: a comment" in caplog.text
    assert "column 'stage': unknown" in caplog.text


def test_parameters_may_be_quoted_and_in_any_case(tmp_path):
    text = 'parameters: {log_n: "13", depth:\u00a0"4", scaling: FixedAuto}\noperations: {mult: "2"}'
    parameters = fc.predict(saved(tmp_path, "c.yaml", text)).parameters
    assert [parameters[key] for key in ("log_n", "depth", "scaling")] == [13, 4, "FIXEDAUTO"]


def test_a_name_is_printed_under_an_ascii_locale(tmp_path):
    path = saved(tmp_path, "c.yaml", "name: größe\noperations: {add: 1}")
    ascii_only = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    assert "größe" in fhecast("predict", path, env=os.environ | ascii_only).stdout


def test_a_huge_count_is_priced_but_not_replayed(tmp_path):
    one, many = (saved(tmp_path, f"{n}.yaml", f"mult: {n}") for n in (1, 10**12))
    assert fc.predict(many).seconds == pytest.approx(10**12 * fc.predict(one).seconds)
    with pytest.raises(fc.InputError, match="replays 200,000 at most"):
        fc.measure(many)


@pytest.mark.slow
def test_a_replay_runs_and_checks_every_operation(tmp_path):
    counts = dict.fromkeys(OPERATIONS[: OPERATIONS.index("add_many")], 2)
    measured = fc.measure(saved(tmp_path, "all.json", json.dumps(counts)), log_n=8, repeats=1)
    assert (measured.correct, measured.synthetic, measured.operations) == (True, True, counts)
    assert "synthetic mix" in repr(measured)

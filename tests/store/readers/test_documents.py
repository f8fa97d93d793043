import pytest

from fhecast.errors import InputError
from fhecast.frontends.options import parameters_schema
from fhecast.frontends.text import read_source
from fhecast.pipeline.planning.presets import preset_schema
from fhecast.store.readers.documents import read_document


@pytest.fixture
def read(tmp_path):
    def read(text, schema=parameters_schema):
        (tmp_path / "p.yaml").write_text(text)
        return read_document(tmp_path / "p.yaml", schema())

    return read


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("scaling: fixedauto", {"scaling": "FIXEDAUTO"}),
        ("security: None", {"security": "none"}),
        ("depth: '5'", {"depth": 5}),
        ("depth:\u00a05\u00a0", {"depth": 5}),
        ("slots: 4\u202f096", {"slots": 4096}),
        ("tolerance: 1e-3", {"tolerance": 0.001}),
        ("bootstrap: 'False'", {"bootstrap": False}),
        ("level_budget: ['3', 2]", {"level_budget": [3, 2]}),
        (f"plain_modulus: '{2**59 + 1}'", {"plain_modulus": 2**59 + 1}),
    ],
)
def test_a_value_is_read_however_it_is_typed(read, text, expected):
    assert read(text) == expected


def test_a_presets_numbers_may_be_quoted_and_its_texts_stay(read):
    text = """
ml: {target: "2", data: a\u00a0b.csv}
sweeps:
\u00a0 - {programs: [x], threads: ["2", ALL], parameters: [{scaling: FixedAuto}]}
"""
    sweep = {"programs": ["x"], "threads": [2, "all"], "parameters": [{"scaling": "FIXEDAUTO"}]}
    assert read(text, preset_schema) == {
        "ml": {"target": "2", "data": "a\u00a0b.csv"},
        "sweeps": [sweep],
    }


@pytest.mark.parametrize("value", ["2.000", "'2,000'", "'2.5'", "n/a", "2026-13-01"])
def test_a_doubtful_number_is_refused(read, value):
    with pytest.raises(InputError, match=r"p\.yaml"):
        read(f"depth: {value}")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-32", "cp1252"])
def test_source_code_is_read_as_editors_save_it(tmp_path, encoding):
    (tmp_path / "a.t2").write_bytes("// café\r\nint\u00a0x;\r".encode(encoding))
    assert read_source(tmp_path / "a.t2") == "// café\nint x;\n"

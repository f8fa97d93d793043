"""Stored runs, as `export` and `predict` read them. The files in `stored/` are never rewritten."""

import csv
import io
import json
import math
import shutil
import zlib

import pytest

from pinned.pinning import HERE, Pins, output_of

PINS = Pins("stored")
ROOT = HERE.parents[1]
WORKSPACES = HERE.parent / "store" / "stored"
RUNS = {
    "reference": "reference",
    "second-machine": ROOT / "data/reference/second-machine",
    **{f"backends-{folder.name}": folder for folder in sorted((HERE / "stored").iterdir())},
    **{
        f"{path.parent.name}-{path.parents[3].name}": path.parent
        for path in sorted(WORKSPACES.glob("*/data/runs/*/run.json"))
    },
}
PROGRAMS = {
    "openfhe-ckks": "micro/logistic",
    "tenseal-ckks": "micro/logistic",
    "openfhe-bfv": "t2/chi-squared",
    "openfhe-bgv": "t2/chi-squared",
    "tenseal-bfv": "t2/chi-squared",
    "openfhe-gates": "units/add",
    "concrete": "units/add",
}


def summary(cells):
    """How many cells are filled, then their sums if they are numbers, or else a checksum."""
    filled = {row: cell for row, cell in enumerate(cells, 1) if cell}
    try:
        numbers = {row: float(cell) for row, cell in filled.items()}
    except ValueError:
        return [len(filled), f"{zlib.crc32(json.dumps(cells).encode()):08x}"]
    # By its logarithm, a microsecond counts beside an hour; by its row, so does the order.
    logarithms = math.fsum(row * math.log(abs(x)) for row, x in numbers.items() if x)
    return [len(filled), math.fsum(numbers.values()), logarithms]


@pytest.mark.parametrize("rows", ["cases", "samples"])
@pytest.mark.parametrize("name", RUNS)
def test_export(name, rows):
    text = output_of("export", RUNS[name], *["--samples"] * (rows == "samples"))
    header, *table = csv.reader(io.StringIO(text))
    columns = dict(zip(header, zip(*table, strict=True), strict=True))
    summaries = {column: summary(cells) for column, cells in columns.items() if column != "job"}
    PINS.check(f"export {name} {rows}", {"header": header, "rows": len(table), **summaries})


@pytest.mark.parametrize("backend", PROGRAMS)
def test_a_calibration_of_version_1_forecasts(backend, workspace):
    folder = shutil.copytree(HERE / "stored/version-1", workspace / "data/runs/old")
    for path in folder.glob("calibration*.json"):  # renamed, or the shipped one could stand in
        path.write_text(json.dumps(json.loads(path.read_text()) | {"run": "old"}))
    options = f"--backend={backend}", "--machine=old", "--threads=1", "--json"
    forecast = json.loads(output_of("predict", PROGRAMS[backend], *options))
    kept = "calibration", "seconds", "seconds_low", "seconds_high", "joules", "setup_seconds"
    PINS.check(f"calibration {backend}", {name: forecast[name] for name in kept})


@pytest.mark.parametrize("version", ["version-1", "version-2"])
def test_a_tuned_file_gives_its_parameters(version):
    options = "--params", WORKSPACES / version / "parameters.json", "--machine=reference", "--json"
    forecast = json.loads(output_of("predict", "micro/logistic", *options))
    PINS.check(f"tuned {version}", forecast["parameters"])


@pytest.mark.parametrize("version", ["version-1", "version-2"])
def test_an_imported_machine_forecasts(version, workspace):
    shutil.copytree(WORKSPACES / version, workspace)
    options = "--machine=ryzen-5-1234x", "--log-n=14", "--depth=4", "--threads=4", "--json"
    PINS.check(f"imported {version}", json.loads(output_of("predict", "primitives/mult", *options)))

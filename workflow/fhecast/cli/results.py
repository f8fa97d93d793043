"""The commands on stored results: import, compare and export."""

import shlex
import sys
from contextlib import redirect_stdout
from pathlib import Path
from typing import Annotated, Any

import typer

from fhecast.cli import options as o
from fhecast.cli.output import print_json, print_outcome
from fhecast.errors import InputError
from fhecast.store.disk.files import write_output
from fhecast.store.disk.ownership import require_own_output
from fhecast.store.disk.paths import Workspace
from fhecast.units import counted


def import_(
    files: Annotated[
        list[Path],
        typer.Argument(help="Runs' folders or archives; CryptOracle's CSV files or their folders."),
    ],
    name: Annotated[str | None, typer.Option(help="The name of an imported run.")] = None,
    dir: o.Dir = None,
    json: o.Json = False,
) -> None:
    """Bring in runs from other machines, or CryptOracle's measurements."""
    from fhecast.api.importing import import_files

    workspace = Workspace.find(dir)
    reports = import_files(files, workspace, name)
    if json:
        print_json(reports)
        return
    for report in reports:
        _print_run(report) if "run" in report else _print_file(report)
    for folder in sorted({Path(each["stored"]).parent for each in reports if "run" not in each}):
        print(f"Stored in {folder}")
    if any("run" in report for report in reports):
        where = f" --dir {shlex.quote(str(dir))}" if dir else ""
        print(f"`fhecast report{where}` and `fhecast run` now set the machines side by side.")


def compare(
    a: Annotated[str, typer.Argument(help="The baseline: a run's name or folder, or reference.")],
    b: Annotated[str, typer.Argument(help="The run to judge.")],
    fail_on_regression: Annotated[
        bool,
        typer.Option(
            "--fail-on-regression",
            help="Exit with 1 if B is slower, fails or lacks a case, and with 2 if undecided.",
        ),
    ] = False,
    threshold: Annotated[
        float, typer.Option(metavar="PERCENT", help="The smallest change that counts.")
    ] = 5,
    csv: Annotated[Path | None, typer.Option(help="Write every case to this file.")] = None,
    builds: Annotated[
        bool,
        typer.Option(
            "--builds",
            help="A and B are builds, by release or path of a Python. Measure them in alternation.",
        ),
    ] = False,
    preset: Annotated[
        str | None, typer.Option(help="With --builds: what to measure, in place of `builds`.")
    ] = None,
    backend: Annotated[
        str | None, typer.Option(help="With --builds: a backend, in place of the preset's.")
    ] = None,
    name: Annotated[
        str | None, typer.Option(help="With --builds: the start of the two runs' names.")
    ] = None,
    repeats: o.Repeats = None,
    cpus: o.Cpus = None,
    dir: o.Dir = None,
    json: o.Json = False,
) -> None:
    """Say which operations and cases are slower in B than in A, faster, or the same."""
    from fhecast.api.comparing import as_fraction, compare_runs
    from fhecast.store.locating import find_run
    from fhecast.store.runs import Run
    from fhecast.store.tidy.export import as_csv, table_with

    fraction = as_fraction(threshold)
    if csv:
        require_own_output(csv, table_with("program", "ratio", "verdict"), "compare", "--csv")
    workspace = Workspace.find(dir)
    measuring: dict[str, Any] = {"preset": preset, "backend": backend, "name": name}
    measuring |= {"repeats": repeats, "cpus": cpus}
    given = {option: value for option, value in measuring.items() if value is not None}
    if builds:
        from fhecast.pipeline.builds import run_builds

        with redirect_stdout(sys.stderr):  # a preset's kernels may print
            folders = run_builds([a, b], workspace, **given)
    elif given:
        raise InputError(f"--{next(iter(given))} is for measuring. Add --builds, or drop it.")
    else:
        try:
            folders = [find_run(workspace, run) for run in (a, b)]
        except InputError as error:
            raise InputError(f"{error} For a release or a Python, add --builds.") from None
    first, second = map(Run.load, folders)
    compared = compare_runs(first, second, fraction)
    print_outcome(compared, json)
    if csv:
        write_output(csv, as_csv(compared.cases, ["program", "ratio", "verdict"]), "--csv")
    if fail_on_regression and compared.regression:
        raise typer.Exit(1)
    if fail_on_regression and compared.undecided:
        raise InputError(f"The comparison is undecided. {compared.undecided}")


def export(
    runs: Annotated[list[str], typer.Argument(help="Runs' names or folders, or reference.")],
    output: Annotated[
        Path | None, typer.Option("--output", "-o", help="The file, in place of standard output.")
    ] = None,
    samples: Annotated[
        bool, typer.Option("--samples", help="A row for each raw sample, not for each case.")
    ] = False,
    dir: o.Dir = None,
) -> None:
    """Write stored results as a tidy CSV table."""
    from fhecast.messages import tell
    from fhecast.model import forecast_rows
    from fhecast.store.locating import find_run
    from fhecast.store.runs import Run
    from fhecast.store.tidy import export as tidy

    if output:
        require_own_output(output, tidy.table_with("run", "machine", "job"), "export", "--output")
    rows: list[dict[str, Any]] = []
    for folder in [find_run(Workspace.find(dir), name) for name in runs]:
        run = Run.load(folder)
        rows += tidy.samples(run) if samples else tidy.cases(forecast_rows.cases(run))
        for problem in run.unreadable:
            tell(f"Left out: {problem}")
        if samples and run.manifest.unmeasured and not run.manifest.jobs:
            raise InputError(f"{run.name} is all forecasts, and has no samples. Drop --samples.")
    if not rows:
        raise InputError(f"{', '.join(runs)} holds no result yet. Finish it with `fhecast run`.")
    if output:
        write_output(output, tidy.as_csv(rows), "--output")
        tell(f"Wrote {counted(len(rows), 'row')} to {output}.")
    else:
        sys.stdout.write(tidy.as_csv(rows))


def _print_run(report: dict[str, Any]) -> None:
    jobs = counted(report["jobs"], "job")
    print(f"{report['file']}: {jobs} of {report['machine']}, as the run '{report['run']}'")
    for problem in report["problems"]:
        print(f"  {problem}")


def _print_file(report: dict[str, Any]) -> None:
    kept, rows = counted(report["observations"], "observation"), counted(report["rows"], "row")
    print(f"{report['file']}: {kept} from {rows} of {report['machine']}")
    for reason, count in report["dropped"].items():
        print(f"  dropped {count:,} {reason}")

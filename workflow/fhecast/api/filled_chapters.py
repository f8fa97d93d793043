"""Which built-in chapters a run fills. Each test is at least as strict as its chapter's `needs`."""

from fhecast.ir.backend.defaults import DEFAULT_BACKEND
from fhecast.model.fitting import fit, has_points
from fhecast.model.run_data import MeasuredRun
from fhecast.model.validation import can_validate
from fhecast.papers.cryptoemu.tables import has_units
from fhecast.papers.cryptoracle.tables import real_programs
from fhecast.papers.ml.tidy import has_experiments
from fhecast.papers.t2 import tables as t2
from fhecast.papers.vip.tables import benchmarks
from fhecast.plots.costs import headline
from fhecast.plots.work import can_split
from fhecast.store.runs import Run
from fhecast.store.tidy import tables

# With fewer, the table of costs would be mostly extrapolated.
_RINGS_FOR_A_PRICE_LIST = 3
_UNMEASURED = "17_unmeasured"


def filled_chapters(
    folder: str, among: list[str], has_own_notebooks: bool, has_other_runs: bool
) -> list[str]:
    run = Run.load(folder)
    cases = tables.valid(run)
    if not any(case.correct is not False for job in run.jobs for case in job.cases):
        return [name for name in among if name == _UNMEASURED and run.manifest.unmeasured]
    primitives, programs = (cases[cases.kind == kind] for kind in ("primitive", "program"))
    has_model = has_points(run)
    calibration = fit(run.on(DEFAULT_BACKEND)).calibration if has_model else None
    is_tested = calibration and can_validate(run, calibration)
    has_libraries = t2.has_programs(run)
    is_profiled = cases.has_stacks.any() or programs.counted.notna().any()
    is_filled = {
        # Beside the user's own opening page, only if no section of it would be empty.
        "00_findings": (is_tested and has_libraries) if has_own_notebooks else has_model,
        "01_primitives": len(primitives),
        "02_parameters": headline(primitives[primitives.at_top]).parameters.nunique() > 1,
        "03_programs": len(real_programs(programs)),
        "04_workloads": has_model and "workloads" in set(cases.suite),
        "05_profile": is_profiled,
        "06_model": has_model,
        "07_validation": is_tested,
        "08_published": False,
        "09_explore": False,
        "10_libraries": has_libraries,
        "11_emulator": has_units(t2.programs(run, {})),
        "12_vip": len(benchmarks(run, {})),
        "13_learning": has_experiments(run),
        "14_machines": has_other_runs or len(run.machines) > 1,
        "15_energy": any(len(MeasuredRun(run).power_matrix(each)) for each in run.backends),
        "16_costs": has_model and primitives.log_n.nunique() >= _RINGS_FOR_A_PRICE_LIST,
        "18_work": calibration and can_split(run, calibration) and len(real_programs(programs)),
        "19_releases": False,
        _UNMEASURED: run.manifest.unmeasured,
    }
    return [name for name in among if is_filled.get(name, True)]

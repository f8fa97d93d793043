"""Makes the Snakefile behave alike as the main one and as a module of a user's.

Snakemake reads a module anew for each `use rule`, and runs none of its handlers. It has no public
hook for that, so all that touches its private names is here.
"""

from __future__ import annotations

import json
import os
from dataclasses import dataclass, field
from pathlib import Path
from types import SimpleNamespace
from typing import TYPE_CHECKING, Any

from snakemake.iocontainers import OutputFiles
from snakemake.logging import logger

from fhecast.errors import InputError
from fhecast.libraries.registry import BACKENDS
from fhecast.pipeline.planning.batches import single_out
from fhecast.pipeline.planning.cluster import Cluster, join_cluster
from fhecast.pipeline.planning.planner import StudyOf
from fhecast.pipeline.running.arguments import SETTINGS
from fhecast.pipeline.running.launcher import JOBS_FAILED
from fhecast.pipeline.snakefile import handlers
from fhecast.pipeline.snakefile.book import Book
from fhecast.pipeline.snakefile.reading import mistakes_reported, plan_book
from fhecast.pipeline.snakefile.settings import read_settings
from fhecast.store.calibration import calibration_name

if TYPE_CHECKING:
    from snakemake.rules import Rule
    from snakemake.workflow import Workflow

_MEASURING = ["measure", "ml"]


@dataclass
class Attached:
    """What every reading of the Snakefile in one workflow shares."""

    workflow: Workflow
    settings: dict[str, Any]
    cluster: Cluster | None
    book: Book
    checkpoints: Any  # Snakemake's namespace of them
    readings: list[dict[str, Any]] = field(default_factory=list)  # the globals of each
    earlier_orders: int = 0  # how many `ruleorder`s came before this reading

    def end_reading(self) -> None:
        workflow = self.workflow
        if workflow.modifier.is_main_snakefile():
            return
        # The user may have left out a rule that an order names.
        orders = workflow._ruleorder.order
        ours = orders[self.earlier_orders :]
        orders[self.earlier_orders :] = [each for each in ours if all(map(workflow.is_rule, each))]
        if not self.book.planned:
            # No rule may write in a stored run, but the user's rules still name these files.
            folder = self.book.runs[self.book.first_run]
            files = (folder / calibration_name(backend) for backend in BACKENDS)
            stored = OutputFiles(fromdict={"calibrations": [str(f) for f in files if f.exists()]})
            workflow.globals["rules"]._register_rule("calibrate", SimpleNamespace(output=stored))

    def share_name(self, added: Rule) -> None:
        """Most Snakefiles have a rule `all`. Ours gives way, whichever comes first."""
        workflow = self.workflow
        if added.name != "all" or not workflow.is_rule("all"):
            return
        is_ours = any(workflow.globals is each for each in self.readings)
        if is_ours != self._is_ours(workflow.get_rule("all")):
            ours = added if is_ours else workflow._rules.pop("all")
            ours.name = "fhecast_all"
            if not is_ours:
                workflow._rules[ours.name] = ours

    def prepare(self) -> None:
        """For when every Snakefile has been read, and the targets are known."""
        self._surround_handlers()
        workflow, run = self.workflow, self.book.planned
        if not workflow.is_main_process:
            return
        dag = workflow.dag_settings
        # A failed job has left its result, so a target that asks only for that would not retry it.
        pending = run.schedule.pending_results if run and not self.settings["planned"] else []
        if run and any(Path(run.result(job)).exists() for job in pending):
            dag.forcerun = {*dag.forcerun, *self._names_of(*_MEASURING)}
        if run and not run.is_stored:
            asked = set(map(os.path.abspath, dag.targets))
            named = {job for job in pending if os.path.abspath(run.result(job)) in asked}
            if len(named) == len(asked):
                single_out(run.schedule, named)
        if self.readings[0] is workflow.globals:
            return
        dag.force_incomplete = True  # so that a kill leaves nothing to clear for the user's rules
        # `fhecast` promises the report, whatever the default target. Another run's is all it makes.
        if SETTINGS in os.environ and not dag.targets:
            is_of_other_runs = json.loads(os.environ[SETTINGS]).get("runs")
            default = None if is_of_other_runs else workflow.default_target
            dag.targets = {*self._names_of("all", "book"), *filter(None, [default])}

    def _surround_handlers(self) -> None:
        workflow, run = self.workflow, self.book.planned
        onstart, onsuccess, onerror = workflow._onstart, workflow._onsuccess, workflow._onerror

        def start(log: list[str]) -> None:
            handlers.begin(run)
            self._expect_stored_results()
            # The limit on submissions adds a wake-up each second for every job that has finished,
            # which would take much of a core from a measurement. No option turns the limit off.
            if not self.cluster:
                workflow.scheduler.job_rate_limiter = None
            onstart(log)

        def succeed(log: list[str]) -> None:
            is_involved = any(self._is_ours(job.rule) for job in workflow.dag.jobs)
            if run and is_involved and not handlers.conclude(run):
                onerror(log)
                raise SystemExit(JOBS_FAILED)
            onsuccess(log)

        def fail(log: list[str]) -> None:
            try:
                handlers.recover(run)
            finally:
                onerror(log)

        workflow._onstart, workflow._onsuccess, workflow._onerror = start, succeed, fail

    def _expect_stored_results(self) -> None:
        """Snakemake warns of an output that is there before its job starts, as these always are."""
        warnings = [f"files of rule {name} were not present" for name in self._names_of("measured")]
        logger.addFilter(lambda record: not any(each in str(record.msg) for each in warnings))

    def _is_ours(self, rule: Rule) -> bool:
        return any(rule.module_globals is each for each in self.readings)

    def _names_of(self, *names: str) -> list[str]:
        """What the user calls these rules of ours, of those that were imported."""
        proxies = [each["rules"] for each in self.readings]
        rules = [getattr(each, name).rule for each in proxies for name in names if each.has(name)]
        known = [rule.name for rule in self.workflow.rules if self._is_ours(rule)]
        return [rule.name for rule in rules if rule.name in known]


def attach(workflow: Workflow, study_of: StudyOf) -> Attached:
    """Plans the run, at the first reading."""
    with mistakes_reported():
        if workflow.modifier.modify_path("data/runs/", "output") != "data/runs/":
            raise InputError(
                "fhecast's files have fixed paths, so its module takes no prefix. "
                "Use Snakemake's --directory, or fhecast's --dir, to put them elsewhere."
            )
        settings = read_settings(workflow)
        attached: Attached = vars(workflow).get("fhecast") or _plan(workflow, settings, study_of)
        if settings != attached.settings:
            raise InputError(
                "A workflow makes one run, and this imports fhecast twice with different "
                "settings. Put the sweeps in one preset, or each preset in a study of its own."
            )
    attached.readings.append(workflow.globals)
    attached.earlier_orders = len(workflow._ruleorder.order)
    return attached


def _plan(workflow: Workflow, settings: dict[str, Any], study_of: StudyOf) -> Attached:
    is_main = workflow.is_main_process
    cluster = join_cluster(_MEASURING, workflow.modifier.modify_rulename) if is_main else None
    book = plan_book(settings, study_of, is_main, cluster, workflow.output_settings.dryrun)
    attached = Attached(workflow, settings, cluster, book, workflow.globals["checkpoints"])
    add_rule, prepare_dag = workflow.add_rule, workflow._prepare_dag

    def add(rule: Rule, **options: Any) -> Any:
        attached.share_name(rule)
        return add_rule(rule, **options)

    def prepare(*arguments: Any, **options: Any) -> None:
        workflow._prepare_dag = prepare_dag
        attached.prepare()
        prepare_dag(*arguments, **options)

    workflow.fhecast, workflow.add_rule, workflow._prepare_dag = attached, add, prepare
    return attached

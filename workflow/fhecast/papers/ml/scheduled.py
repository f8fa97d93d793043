"""A preset's experiments, as the workflow names and runs them."""

import hashlib
from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

from fhecast.errors import InputError, RunError
from fhecast.messages import tell
from fhecast.papers.ml.findings import ML
from fhecast.papers.ml.intake import in_words
from fhecast.papers.ml.roles.driver import blank_result
from fhecast.papers.ml.roles.phases import BACKEND
from fhecast.papers.ml.roles.session import drive_all
from fhecast.papers.ml.settings import Agenda, Holding, Venue, make_agenda
from fhecast.pipeline.planning.presets import Preset
from fhecast.pipeline.planning.schedule import Slot
from fhecast.pipeline.running.spares import save_with_spare
from fhecast.store.disk.paths import Workspace
from fhecast.store.disk.privacy import LOG, keyed_digest
from fhecast.store.job import JobResult
from fhecast.store.machine import Machine
from fhecast.store.runs import finished_result
from fhecast.store.storing import log_withheld

# Of the three roles and their workers, which have no forecast.
_BYTES = 2 * 10**9


@dataclass(frozen=True)
class Study:
    agenda: Agenda
    holding: Holding
    venue: Venue

    @classmethod
    def of(cls, preset: Preset) -> "Study | None":
        """From the preset's section `ml`."""
        if (settings := preset.study) is None:
            return None
        folder = preset.path.parent
        data = folder / Path(settings["data"]).expanduser() if "data" in settings else None
        target = str(settings["target"]) if "target" in settings else None
        holding = Holding(data=data, target=target, seed=settings.get("seed", 0))
        try:
            return cls(make_agenda(settings), holding, Venue(cpus=preset.cpus))
        except InputError as error:
            raise InputError(f"{preset.path}, in ml: {error}") from error

    @property
    def slot(self) -> Slot:
        return Slot(environment=BACKEND.environment, backend=ML, forecast_bytes=_BYTES)

    def jobs(self, machine: Machine) -> dict[str, str]:
        """The experiment of each job. It reads the table, so a faulty one is refused here."""
        data = self.holding.preview()
        if data.is_private:  # here, since the log of `finish` is stored with the run
            tell("\n".join(in_words(data)))
        arrays = (data.training, data.labels, data.held_out, data.held_out_labels)
        digest = hashlib.sha256(b"".join(array.tobytes() for array in arrays)).hexdigest()
        if data.is_private:  # so that nobody can test a guess at the table against a job's name
            digest = keyed_digest(digest, data.padded_features)
        return {
            self.agenda.job_name(experiment, machine, digest, self.venue.cpus): experiment
            for experiment in self.agenda.experiments
        }

    def finish(self, jobs: dict[str, str], folder: Path, tell: Callable[[str], None]) -> None:
        """One session runs all that are missing. After a failure, another takes the rest."""
        pending = [name for name in jobs if not finished_result(folder, name)]
        while pending:
            agenda = self.agenda.model_copy(update={"experiments": [jobs[n] for n in pending]})
            try:
                with closing(drive_all(agenda, self.venue, self.holding, tell)) as results:
                    for result in results:
                        self._store(result, pending[0], folder, tell)
                        pending.pop(0)
            except (InputError, RunError) as error:
                if pending:
                    result = blank_result(agenda, jobs[pending[0]])
                    result.status, result.failure = "failed", str(error)
                    self._store(result, pending.pop(0), folder, tell)

    def _store(
        self, result: JobResult, name: str, folder: Path, tell: Callable[[str], None]
    ) -> None:
        result.name = name
        save_with_spare(result, folder)
        log_withheld(result, Workspace.find(), folder.name)
        # What is told enters the run's log, and the client's error may quote its table.
        if self.holding.data:
            tell(f"{'Failed: the cause' if result.failure else 'Its accuracy'} is in {LOG}.")
        elif result.failure:
            tell(f"Failed: {result.failure}")

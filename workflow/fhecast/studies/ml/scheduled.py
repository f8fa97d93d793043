"""A preset's experiments, as the workflow names and runs them."""

import hashlib
from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

from fhecast.assets.paths import Workspace
from fhecast.assets.privacy import LOG, keyed_digest, log_privately
from fhecast.circuit.errors import InputError, RunError
from fhecast.results.job import ML, JobResult
from fhecast.results.learning_tables import experiment_row
from fhecast.results.machine import Machine
from fhecast.results.runs import finished_result, result_path
from fhecast.studies.messages import tell
from fhecast.studies.ml.driver import blank_result
from fhecast.studies.ml.intake import in_words
from fhecast.studies.ml.session import drive_all
from fhecast.studies.ml.settings import Agenda, Holding, Venue


@dataclass(frozen=True)
class Study:
    agenda: Agenda
    holding: Holding
    venue: Venue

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
                        result.name = pending[0]
                        result.save(result_path(folder, pending[0]))
                        pending.pop(0)
                        _keep_findings(result, tell)
            except (InputError, RunError) as error:
                failure = self._fit_to_store(error)
                tell(f"Failed: {failure}")
                if pending:
                    result = blank_result(agenda, jobs[pending[0]])
                    result.name = pending.pop(0)
                    result.status, result.failure = "failed", failure
                    result.save(result_path(folder, result.name))

    def _fit_to_store(self, error: Exception) -> str:
        """The client's error may quote its table."""
        if not self.holding.data:
            return str(error)
        log_privately(Workspace.find(), {"backend": ML, "failure": str(error)})
        return f"The session failed. {LOG} gives the cause."


def _keep_findings(result: JobResult, tell: Callable[[str], None]) -> None:
    if result.learning and result.learning.is_private:
        log_privately(Workspace.find(), {"name": result.name} | experiment_row(result))
        tell(f"Its accuracy is in {LOG}.")

"""A preset's experiments, as the workflow names and runs them."""

import hashlib
from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

from fhecast.circuit.errors import RunError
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
            except RunError as error:
                tell(f"Failed: {error}")
                if pending:
                    result = blank_result(agenda, jobs[pending[0]])
                    result.name = pending.pop(0)
                    result.status, result.failure = "failed", str(error)
                    result.save(result_path(folder, result.name))

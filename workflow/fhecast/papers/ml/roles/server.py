"""The server: it takes the steps that the client asks for, on what it cannot read."""

from fhecast.errors import RunError
from fhecast.papers.ml.exchange.mailbox import Mailbox
from fhecast.papers.ml.learning.experiments import CLIENT
from fhecast.papers.ml.roles.phases import RoleWorker
from fhecast.store.disk.paths import SOURCES

END = "end"
_STEPS = ("accept", "class_sums", "class_means", "gradient", "keep_model", "infer")


def serve(worker: RoleWorker, mailbox: Mailbox) -> None:
    """For one experiment."""
    worker.ask("load_kernels", folder=str(SOURCES / "kernels"))
    mailbox.send(CLIENT, "ready")
    while (request := mailbox.receive(CLIENT, worker.inbox)).kind != END:
        if request.kind not in _STEPS:
            raise RunError(
                f"The client asks for the unknown step '{request.kind}'. Use one version of "
                "fhecast for all the roles."
            )
        worker.step(request.fields["phase"], request.kind, **request.fields["arguments"])
        mailbox.send(CLIENT, "reply", files=worker.outgoing)
        worker.empty_boxes()

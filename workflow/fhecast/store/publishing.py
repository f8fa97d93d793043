"""The form of a result that may be published. Saving a result and loading a run both give it."""

import os
import re
import shlex
from collections import Counter
from typing import TYPE_CHECKING, Any

from fhecast.ir.arguments import Arguments, with_arguments
from fhecast.ir.words import INTEGER
from fhecast.store.arguments import publishable_arguments
from fhecast.store.disk.privacy import keyed_digest, number_of, without_folders
from fhecast.store.papers import settable_suites
from fhecast.store.readings import Call

if TYPE_CHECKING:
    from fhecast.store.case import Case
    from fhecast.store.job import JobResult

WITHHELD = "The rest of the message is private."
VOID = "Wrong answer, so the timing is void."
_BUILT_IN = re.compile(r"[a-z0-9]+/[\w.+-]+")
_DIGEST = re.compile(r"_[0-9a-f]{10}(_\d+)?$")
_USUAL_MODULUS = 65537
_OWN_DATA = re.compile(r"own data #\d+")
# A failure may quote anything, so only these words of fhecast's own are kept.
_WHOLE_FAILURE = re.compile(
    r"(The worker (ran out of memory|hung|took over|was killed)|It needs \d+ threads"
    r"|The library uses \d+ threads|Slurm ended it)"
)
_CAUSE = re.compile(
    r"timed out after [\d.e+-]+ s|failed with exit status \d+|was ended by SIG[A-Z]+"
    r"|crashed \(SIG[A-Z]+\)|exited \(\d+\)|does not start"
    r"|takes more turns than its bound"
)
_LEFT_OUT = re.compile(r"Left out (?P<what>.+?) at .+?(?P<reason>: .*)", re.DOTALL)


def is_private(program: str, data_file: str | None, synthetic_inputs: bool) -> bool:
    """Whether the program or its inputs are the user's. A file's base name has no slash."""
    has_own_settings = program.partition("/")[0] in settable_suites() and not synthetic_inputs
    return not _BUILT_IN.fullmatch(program) or bool(data_file) or has_own_settings


def publishable_job(job: "JobResult") -> "JobResult":
    """The job itself stays whole. Applying this twice changes nothing more."""
    cases = list(map(publishable_case, job.cases))
    changes: dict[str, Any] = {
        "cases": cases,
        "arguments": publishable_arguments(job.arguments),
        "parameters": publishable_parameters(job.parameters, cases),
        "failure": job.failure and _failure(job, cases),
        "unavailable": {what: _reason(reason) for what, reason in job.unavailable.items()},
        "output": "",
        "is_guessable": False,
    }
    if job.findings and job.findings.is_private:
        changes |= {"findings": job.findings.publishable(), "notes": []}
        if job.is_guessable and "plain_modulus" in job.parameters:
            changes["parameters"] = job.parameters | {"plain_modulus": 0}
    if changes["parameters"].get("plain_modulus") == 0:
        changes["library"] = {k: v for k, v in job.library.items() if k != "plain_modulus"}
    # A failed job has no cases to tell whose it was.
    if job.is_guessable and (job.is_private or job.status == "failed"):
        changes["name"] = f"{without_digest(job.name)}_{keyed_digest(job.name)}"
    return job.model_copy(update=changes)


def publishable_parameters(parameters: dict[str, Any], cases: list["Case"]) -> dict[str, Any]:
    """The plaintext modulus of a program on integers is the next prime above its values' range."""
    is_telling = parameters.get("plain_modulus", _USUAL_MODULUS) != _USUAL_MODULUS
    if is_telling and any(case.is_private and case.domain == INTEGER for case in cases):
        return parameters | {"plain_modulus": 0}
    return parameters


def public_variant(program: str, arguments: Arguments) -> str:
    return with_arguments(program, publishable_arguments(arguments))


def without_modulus(note: str) -> str:
    return re.sub(r"\bp = \d+", "p withheld", note)


def without_digest(job: str) -> str:
    return _DIGEST.sub("", job)


def publishable_case(case: "Case") -> "Case":
    if case.arguments:
        case = case.model_copy(update={"arguments": publishable_arguments(case.arguments)})
    if not case.is_private:
        return case
    label = case.label or (_numbered(case) if case.is_outside else None)
    stacks: Counter[str] = Counter()
    for stack, samples in case.stacks.items():
        stacks[";".join(map(without_folders, stack.split(";")))] += samples
    return case.model_copy(
        update={
            "program": label or case.program,
            "label": label,
            "summary": case.summary if _is_built_in(case) else "",
            "data_file": case.data_file and _data_name(case.data_file),
            "calls": Call.by_line(case.calls),
            "stacks": dict(stacks),
            "plan": "",
            "tolerance": 0,
            "fault": None,
            "max_error": _error(case, case.max_error),
            "approximation_error": _error(case, case.approximation_error),
            **{name: {} for name in ("answer", "exact_answer", "readings")},
        }
    )


def publishable_note(note: str) -> str:
    """For a note on a refusal that may quote the user's program or inputs."""
    if not (match := _LEFT_OUT.fullmatch(note)) or ": It would need about " in note:
        return without_modulus(note)
    if is_private(match["what"], None, synthetic_inputs=False):
        return f"{note[: match.start('reason')]}. {WITHHELD}"
    return without_folders(note)


def _error(case: "Case", error: float | None) -> float | None:
    """A comparison publishes its variants' errors. Of real data, they give only the size."""
    if not case.comparison or case.correct is False or error is None:
        return None
    return error if case.synthetic_inputs else float(f"{error:.2g}")


def _is_built_in(case: "Case") -> bool:
    return not case.is_outside and bool(_BUILT_IN.fullmatch(case.program))


def _numbered(case: "Case") -> str:
    """A command's `program` is its whole line, and a script's `summary` is its arguments."""
    file = case.program if case.kind == "script" else shlex.split(case.program)[0]
    name = os.path.basename(file)
    return f"{name} #{number_of(name, case.program, case.summary)}"


def _data_name(file: str) -> str:
    return file if _OWN_DATA.fullmatch(file) else f"own data #{number_of('own data', file)}"


def _failure(job: "JobResult", cases: list["Case"]) -> str:
    failure = job.failure or ""
    if job.status == "wrong":
        if not job.is_private:
            return failure
        wrong = [case.program for case in cases if case.correct is False and not job.findings]
        return " ".join([VOID, *(f"{name} is wrong." for name in wrong[:3]), WITHHELD])
    if _WHOLE_FAILURE.match(failure):
        return failure
    cause = _CAUSE.search(failure)
    return f"It {cause[0] if cause else 'failed'}. {WITHHELD}"


def _reason(reason: str) -> str:
    return without_folders(reason) if reason.startswith("perf failed") else reason

"""The command that runs a program for what it prints."""

from typing import Annotated

import typer

from fhecast.cli import options as o
from fhecast.cli.output import print_json


def exec_(
    program: Annotated[
        str, typer.Argument(help="A kernel on words, a .t2 or .s file, or such a built-in.")
    ],
    backend: o.Backend = None,
    word_bits: o.WordBits = None,
    plain_modulus: o.PlainModulus = None,
    inputs: o.Inputs = None,
    adder: o.Adder = None,
    memory: o.Memory = None,
    loop_bound: o.LoopBound = None,
    reveal_branches: o.RevealBranches = False,
    size: o.Size = None,
    data: o.Data = None,
    print_binary: Annotated[
        bool, typer.Option("--print-binary", help="Print encrypted words as their bits.")
    ] = False,
    log_n: o.LogN = None,
    depth: o.Depth = None,
    slots: o.Slots = None,
    security: o.Security = None,
    params: o.Params = None,
    bootstrap: o.Bootstrap = False,
    threads: o.Threads = None,
    dir: o.Dir = None,
    json: o.Json = False,
) -> None:
    """Run a word kernel, T2 or assembly once under encryption, and print its results."""
    from fhecast.api.executing import execute
    from fhecast.compiler.program import Target
    from fhecast.frontends.finding import as_settings, find_source, make_request, thread_count
    from fhecast.frontends.preparing import chosen_backend
    from fhecast.messages import tell

    request = make_request(
        params,
        word_bits=word_bits,
        plain_modulus=plain_modulus,
        inputs=as_settings(inputs),
        adder=adder,
        memory=memory,
        loop_bound=loop_bound,
        reveal_branches=reveal_branches,
        size=size,
        data=None if data is None else str(data),
        log_n=log_n,
        depth=depth,
        slots=slots,
        security=security,
        bootstrap=bootstrap,
    )
    name, source = find_source(program)
    target = Target(chosen_backend(backend, source, request), thread_count(threads, source))
    outcome = execute(name, source, request, target, print_binary, tell)
    print_json(outcome) if json else print(
        *(f"{line}\n" for line in outcome["output"]), sep="", end=""
    )

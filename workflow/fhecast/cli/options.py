"""The options that several commands share, so that each means the same everywhere."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

Program = Annotated[
    list[str] | None,
    Argument(
        metavar="PROGRAM | --script FILE.py [-- ARGS]",
        help="A name from `list`, FILE.py[:NAME], .t2, .s, counts, or a script's arguments.",
    ),
]
Script = Annotated[Path | None, Option(help="A program written against openfhe-python, as it is.")]
Python = Annotated[str | None, Option(metavar="PATH", help="The Python to run the script with.")]
Machine = Annotated[str | None, Option(help="A run's name, reference, ryzen-9-7950x or i9-13900k.")]
Timeout = Annotated[float | None, Option(help="Stop a run that takes more seconds than this.")]
ScriptTimeout = Annotated[
    float | None, Option(help="Stop a script that takes more seconds than this.")
]
Backend = Annotated[
    str | None,
    Option(
        help="openfhe-ckks, -bfv, -bgv or -gates, tenseal-ckks or -bfv, concrete, or all; or, "
        "without FHE, clear, aes or native. The default is OpenFHE's scheme for the program."
    ),
]
WordBits = Annotated[int | None, Option(help="The word size of T2's EncInt, or of assembly.")]
PlainModulus = Annotated[int | None, Option(help="The prime that an EncInt is a residue of.")]
Inputs = Annotated[
    list[str] | None,
    Option("--set", metavar="r0=5", help="Assembly's encrypted input: a register, or [ADDRESS]."),
]
Adder = Annotated[
    str | None, Option(metavar="ripple|prefix", help="By default, the faster on these threads.")
]
Memory = Annotated[str | None, Option(metavar="buffer|file", help="Where assembly's memory lies.")]
LoopBound = Annotated[
    int | None, Option(help="The most turns of each loop in assembly that depends on an input.")
]
RevealBranches = Annotated[
    bool,
    Option("--reveal-branches", help="Tell assembly's server which way each branch goes."),
]
LogN = Annotated[
    int | None, Option(help="log2 of the ring dimension. Implies --security none unless given.")
]
Depth = Annotated[int | None, Option(help="The levels that the program can use.")]
Slots = Annotated[int | None, Option(help="Slots in a ciphertext: a power of two, N/2 at most.")]
Security = Annotated[str | None, Option(metavar="none|128|192|256", help="The standard to meet.")]
Params = Annotated[
    Path | None, Option(help="A YAML or JSON file with moduli, digits, scaling and level budget.")
]
Size = Annotated[int | None, Option(help="The program's size, where it has one.")]
Data = Annotated[
    Path | None, Option(help="Your own image or table, in place of a workload's default.")
]
Level = Annotated[
    int | None, Option(help="For a primitive: the levels that its operands have left.")
]
Bootstrap = Annotated[bool, Option("--bootstrap", help="Bootstrap where the levels run out.")]
KeepLevels = Annotated[
    bool, Option("--keep-levels", help="Start at the top level, even if fewer levels would do.")
]
Threads = Annotated[
    int | None, Option(help="Threads, or for gates processes: 1, unless a counts file says.")
]
Events = Annotated[str | None, Option(help="perf events, separated by commas.")]
Cpus = Annotated[str | None, Option(help="Pin workers to these CPUs, such as 0-3,8.")]
Repeats = Annotated[int | None, Option(help="Timed rounds, in place of the preset's.")]
Preset = Annotated[str, Option(help="smoke, quick, paper, reference, or your own YAML file.")]
Name = Annotated[str | None, Option(help="The run's folder in data/runs.")]
Replace = Annotated[
    bool, Option("--replace", help="Replace results of this name that had other settings.")
]
Dir = Annotated[Path | None, Option("--dir", help="Where data/, figures/ and book/ are written.")]
Json = Annotated[bool, Option("--json", help="Print one JSON document.")]
SnakemakeArguments = Annotated[
    list[str] | None, Argument(metavar="[-- SNAKEMAKE ARGS]", help="Passed on to Snakemake.")
]

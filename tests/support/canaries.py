"""Plants a marker in all that is the user's, runs each command, and looks where the marker went."""

import json
import re
import shutil
import subprocess
from pathlib import Path

import numpy as np

from fhecast.store.disk.paths import SOURCES
from fhecast.store.runs import MANIFEST, result_path
from support.programs import fhecast, write_script

WORD, NUMBER = "zqmarker", 1937465821
VERSION_1 = Path(__file__).parents[1] / "store/stored/version-1/data/runs"
KERNEL = f'''\
import fhecast as fc

@fc.kernel(x=fc.Reals(8), answer=lambda outputs: {{"{WORD}": {NUMBER}}})
def own(x):
    """{WORD} in a docstring."""
    return x * x  # {WORD}
'''
REFUSED = f'''\
import fhecast as fc

@fc.kernel(x=fc.Reals(8))
def refused(x):
    raise ValueError("{WORD}")
'''
PRESET = f"""\
description: {WORD}
repeats: 1
passes: []
min_seconds: 0.002
sweeps:
  - {{programs: [own.py, refused.py], log_n: 11, depth: 8, slots: 1024}}
  - {{programs: [own.py], log_n: 12, measure: false}}
  - {{programs: [{{program: workloads/chi-square, data: {WORD}.csv}}], log_n: 11}}
  - {{programs: [{{program: own.s, set: {{r0: {NUMBER}}}}}], backends: clear, word_bits: 32}}
"""


def use_every_command(home):
    """Each must succeed or fail as planned, and show the user what is theirs."""
    home.mkdir()
    for name, text in {
        "own.py": KERNEL,
        "refused.py": REFUSED,
        "own.s": f"// {WORD} in a comment.\nmov r1, r0\n",
        "own.t2": f"// {WORD}\n"
        f"int main(void) {{ EncInt a; a = {NUMBER}; print(a + a - a); return 0; }}\n",
        "sweep.yaml": PRESET,
    }.items():
        (home / name).write_text(text)
    table = home / f"{WORD}.csv"
    dosages = np.random.default_rng(0).integers(0, 3, (40, 3))
    rows = np.column_stack([dosages, np.resize([0, 1], 40)])
    np.savetxt(table, rows, "%d", ",", header=f"{WORD}1,{WORD}2,{WORD}3,label", comments="")
    script = write_script(
        home, f"import sys\ny = cc.EvalMult(x, x)  # {WORD}\nassert len(sys.argv) == 2, '{WORD}'"
    )
    once, clear = ("--repeats", 1, "--events", "page-faults"), ("--backend", "clear")
    settings = ("--set", f"r0={NUMBER},r1={NUMBER}")
    loop = f"i=0; while [ $i -lt 20000 ]; do i=$((i+1)); done # {WORD}"
    for status, shown, *arguments in [
        (0, WORD, "profile", *once, "--setup", f"true {WORD}", "--", "sh", "-c", loop),
        (1, WORD, "profile", *once, "--", "sh", "-c", f"echo {WORD} >&2; exit 3"),
        (0, WORD, "measure", *once, "--script", script, "--", WORD),
        (1, WORD, "measure", *once, "--script", script, "--", WORD, WORD),
        (0, NUMBER, "measure", *once, home / "own.py", "--log-n", 11, "--json"),
        (0, NUMBER, "measure", *once, home / "own.t2", *clear, "--word-bits", 32),
        (0, NUMBER, "measure", *once, "emu/gcd", *clear, "--word-bits", 32, "--json", *settings),
        (0, NUMBER, "exec", home / "own.s", *clear, "--word-bits", 32, "--set", f"r0={NUMBER}"),
        (0, WORD, "predict", "--script", script, "--", WORD),
        (0, "own.py", "tune", home / "own.py"),
        (0, WORD, "ml", "--data", table, "--experiments", "means-bfv-clear", "--no-baseline"),
        (0, WORD, "run", "--preset", home / "sweep.yaml", "--", "--until", "measure"),
    ]:
        done = fhecast(*arguments, cwd=home)
        assert done.returncode == status, (arguments, done.stderr)
        said = (done.stdout + done.stderr).replace(str(home.parent), "")
        assert str(shown) in said, (arguments, said)


def version_1_run(folder):
    """As version 1 stored a user's commands, scripts, inputs and tables."""
    shutil.copytree(VERSION_1 / "measurements", folder)
    shutil.copytree(VERSION_1 / "ml/results", folder / "results", dirs_exist_ok=True)
    for path in sorted(folder.glob("results/*.json")):
        job = json.loads(path.read_text())
        case = job["cases"][0]
        if job["backend"] == "ml":
            job["learning"] |= {"data": f"{WORD}.csv", "synthetic_inputs": False}
            job["learning"]["quantization"] |= {"largest": NUMBER, "integer_columns": [WORD]}
            job["parameters"]["plain_modulus"] = NUMBER
            job["notes"] = [f"Class 1 is where '{WORD}' is above its median, {NUMBER}."]
        elif case["kind"] == "command":
            case["program"] = f"/home/{WORD}/sleep --token '{WORD} 2'"
            case["stacks"] = {f"main;py::f:/home/{WORD} too/job.py": 3}
            failure = f'`sleep {WORD}` failed with exit status 3. Its last words: "{WORD}"'
            failed = job | {"status": "failed", "failure": failure, "cases": []}
            result_path(folder, "executable_sleep_t1_0123456789").write_text(json.dumps(failed))
        elif case["kind"] == "script":
            case["summary"] = f"--key {WORD}"
            case["calls"][0]["code"] = f"login('{WORD}')"
        else:
            own = {"program": "emu/gcd", "synthetic_inputs": False}
            case |= own if case["domain"] else {"data_file": f"{WORD}.csv"}
            case |= {"answer": {WORD: NUMBER}, "exact_answer": {WORD: NUMBER}, "plan": WORD}
            case |= dict.fromkeys(("tolerance", "max_error", "approximation_error"), NUMBER)
        path.write_text(json.dumps(job))
    manifest = json.loads((folder / MANIFEST).read_text())
    manifest["jobs"] = sorted(path.stem for path in folder.glob("results/*.json"))
    manifest["notes"] = [f"Left out own.py:f at log_n 11: /home/{WORD}/own.py:3: {NUMBER} is odd."]
    noisy = {"program": "own.t2", "size": None, "domain": "integer", "backend": "openfhe-bgv"}
    manifest["noisy"] = [noisy | {"reason": f"no ring holds p = {NUMBER}"}]
    (folder / MANIFEST).write_text(json.dumps(manifest))
    return folder


def leaks(folder):
    """Of the files that `git add` would take, those that hold a marker or the checkout's path."""
    subprocess.run(["git", "init", "-q", folder], check=True)
    listing = [
        "git",
        "-C",
        folder,
        "ls-files",
        "-z",
        "--others",
        "--exclude-per-directory=.gitignore",
    ]
    names = subprocess.run(listing, check=True, capture_output=True, text=True).stdout.split("\0")
    assert names[:-1]
    marker = re.compile(f"{WORD}|{NUMBER}|{re.escape(str(SOURCES))}/".encode(), re.IGNORECASE)
    return {
        name: found[0]
        for name in names[:-1]
        if (found := marker.search(name.encode() + (folder / name).read_bytes()))
    }

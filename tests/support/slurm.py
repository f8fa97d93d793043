"""A one-node Slurm on loopback, with every file of its own in one folder."""

import getpass
import os
import shutil
import socket
import subprocess
import tempfile
import time
from contextlib import ExitStack, contextmanager
from pathlib import Path

from support.hardware import executable

PATH = f"{os.environ['PATH']}:/usr/sbin"
DAEMONS = ("munged", "slurmctld", "slurmd")
CLIENTS = ("sbatch", "srun", "squeue", "scancel", "scontrol", "sinfo", "sacct", "sacctmgr")
CONFIGURATION = """
ClusterName=test
SlurmctldHost=localhost(127.0.0.1)
SlurmctldPort={ports[0]}
SlurmdPort={ports[1]}
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
SlurmUser={user}
SlurmdUser={user}
AuthType=auth/munge
AuthInfo=socket={folder}/munge.socket
StateSaveLocation={folder}/state
SlurmdSpoolDir={folder}/spool
SlurmctldPidFile={folder}/slurmctld.pid
SlurmdPidFile={folder}/slurmd.pid
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MpiDefault=none
SelectType=select/cons_tres
SelectTypeParameters=CR_Core_Memory
SchedulerParameters=batch_sched_delay=0
SlurmdParameters=config_overrides
ReturnToService=2
MinJobAge=3600
NodeName=localhost NodeAddr=127.0.0.1 CPUs=2 RealMemory=8000
PartitionName=main Nodes=localhost Default=YES State=UP
PartitionName=short Nodes=localhost MaxTime=4 State=UP
"""


def is_installed():
    return all(shutil.which(name, path=PATH) for name in (*DAEMONS, "sbatch"))


@contextmanager
def one_node_slurm():
    """Gives a folder of Slurm's commands, for the front of PATH."""
    # A socket's path must be short.
    with tempfile.TemporaryDirectory(prefix="slurm-") as name, ExitStack() as stack:
        folder = Path(name)
        folder.chmod(0o755)
        settings = folder / "slurm.conf"
        ports = [_free_port(), _free_port()]
        settings.write_text(
            CONFIGURATION.format(folder=folder, user=getpass.getuser(), ports=ports)
        )
        (folder / "munge.key").write_bytes(os.urandom(128))
        (folder / "munge.key").chmod(0o600)
        # Snakemake's plugin clears SLURM_CONF, so each command sets it anew.
        for client in filter(shutil.which, CLIENTS):
            code = f'SLURM_CONF="{settings}" exec {shutil.which(client)} "$@"'
            executable(folder / "bin" / client, code)
        files = ("socket", "key-file", "pid-file", "seed-file")
        munge = [f"--{file}={folder}/munge.{file.removesuffix('-file')}" for file in files]
        options = (["-F", "-f", *munge], ["-D", "-c"], ["-D", "-N", "localhost"])
        for daemon, arguments in zip(DAEMONS, options, strict=True):
            process = subprocess.Popen(
                [shutil.which(daemon, path=PATH), *arguments],
                env=os.environ | {"SLURM_CONF": str(settings)},
                stderr=stack.enter_context((folder / f"{daemon}.log").open("w")),
                cwd=folder,
            )
            stack.callback(process.wait)
            stack.callback(process.terminate)
            _wait(folder, (folder / "munge.socket").exists)
        _wait(folder, lambda: "idle\n" in ask(folder / "bin", "sinfo", "-h", "-o", "%T"))
        stack.callback(ask, folder / "bin", "scancel", "--user", getpass.getuser())
        yield folder / "bin"


def ask(commands, name, *arguments):
    return subprocess.run([commands / name, *arguments], capture_output=True, text=True).stdout


def _free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def _wait(folder, is_ready):
    deadline = time.monotonic() + 60
    while not is_ready():
        assert time.monotonic() < deadline, [log.read_text() for log in folder.glob("*.log")]
        time.sleep(0.2)

"""The Slurm profile. The test on a real Slurm runs only where FHECAST_TEST_SLURM is set."""

import os
import re
from unittest.mock import patch

import pytest

from fhecast.errors import InputError
from fhecast.pipeline.planning.cluster import join_cluster
from fhecast.pipeline.planning.node import Node
from fhecast.pipeline.planning.schedule import Schedule, schedule_path
from fhecast.profiler.host import Host
from fhecast.store.disk.paths import SOURCES
from fhecast.store.environments.conda import Environment
from fhecast.store.runs import Run
from support import slurm
from support.book import sound_pages
from support.hardware import executable, fake_environment
from support.programs import fhecast

PRESET = """
repeats: 3
visits: 1
passes: []
sweeps:
  - {programs: [primitives/mult, primitives/add], log_n: 10, depth: [2, 3, 4]}
ml: {experiments: [means-ckks-clear], baselines: []}
"""
QUICKLY = ("--slurm-init-seconds-before-status-checks", 2, "--latency-wait", 2)


def test_a_request_follows_the_forecast_within_the_node():
    node = Node(options=[], machine=Host().describe(), cores=64, memory_bytes=16 * 2**30)
    assert node.request(3600, 5 * 2**30, 1) == {"runtime": 190, "mem_mb": 8156, "cpus_per_task": 64}
    assert node.request(3600, 6 * 2**30, 2) == {
        "runtime": 380,
        "mem_mb": 16384,
        "cpus_per_task": 64,
    }


@pytest.fixture
def submit(tmp_path, monkeypatch):
    """Takes Snakemake's arguments, on a login node whose sinfo knows two clusters."""
    partitions = """
case "$*" in
*--clusters=far*) printf 'CLUSTER: far\\nmain*|1-02:03:00\\n' ;;
*) printf 'main*|infinite\\nshort|30:00\\nday|12:00:00\\n' ;;
esac"""
    executable(tmp_path / "bin/sinfo", partitions)

    def joined(*arguments):
        profile = str(SOURCES / "workflow/profiles/slurm")
        monkeypatch.setattr("sys.argv", ["", "--profile", profile, *arguments])
        return join_cluster(["measure", "ml"])

    with patch.dict(os.environ, PATH=f"{tmp_path / 'bin'}:{os.environ['PATH']}"):
        yield joined


@pytest.mark.parametrize(
    "named", ["cluster=far", "clusters=far", "slurm_cluster=far", "slurm_extra='-M far'"]
)
def test_squeue_is_pointed_at_the_cluster_that_gets_the_jobs(submit, named):
    os.environ["SLURM_JOB_ID"] = "7"  # with which the plugin clears Slurm's variables
    cluster = submit("--default-resources", named)
    assert cluster.most_minutes == {"measure": 1563, "ml": 1563}
    assert (os.environ["SLURM_CLUSTERS"], os.environ.get("SLURM_JOB_ID")) == ("far", None)
    assert any(option.endswith("far") for option in cluster.options)


def test_no_job_asks_for_more_than_its_partitions_time(submit):
    assert submit().most_minutes == {"measure": None, "ml": None}
    assert "SLURM_CLUSTERS" not in os.environ
    site = ("--default-resources", "slurm_partition=short", "--set-resources")
    cluster = submit(*site, "ml:slurm_partition=day", "ml:runtime=12h")
    assert cluster.most_minutes == {"measure": 30, "ml": 720}
    with pytest.raises(InputError, match="is 120 minutes, and the partition short allows 30"):
        submit(*site, "measure:runtime=2h")
    node = Node(options=[], machine=Host().describe(), cores=64, memory_bytes=2**34)
    assert [node.request(60, 0, attempt, 30)["runtime"] for attempt in (2, 3)] == [26, 30]


def test_the_survey_asks_for_the_same_nodes_as_the_jobs(submit):
    site = ["slurm_partition=big", "constraint=zen4", "slurm_extra='-w n1'", "--slurm-qos", "long"]
    expected = ["--partition=big", "--constraint=zen4", "--qos=long", "-w", "n1"]
    assert submit("--default-resources", *site).options == expected


@pytest.mark.skipif(
    not os.environ.get("FHECAST_TEST_SLURM"), reason="FHECAST_TEST_SLURM is not set"
)
def test_a_sweep_on_a_real_slurm(tmp_path, workspace, openfhe, monkeypatch):
    """One worker crashes, and Slurm ends the batch. Both are reported, and retried next time."""
    assert slurm.is_installed(), "Install Slurm and munge."
    tenseal = Environment("tenseal")
    tenseal.build(print)
    monkeypatch.setenv(tenseal.variable, str(tenseal.python))
    faults = f"""
        mkdir "{tmp_path}/crashed" 2>/dev/null && kill -SEGV $$
        mkdir "{tmp_path}/sound" 2>/dev/null ||
        {{ mkdir "{tmp_path}/cancelled" 2>/dev/null && scancel "$SLURM_JOB_ID" && sleep 60; }}"""
    fake_environment(tmp_path / "envs", openfhe, faults, monkeypatch)
    (tmp_path / "three.yaml").write_text(PRESET)
    folder = workspace / "data/runs/three"
    site = ("--default-resources", "slurm_partition=main", "--slurm-no-account")
    arguments = ("--preset", tmp_path / "three.yaml", "--", "--profile", "slurm", *QUICKLY, *site)
    with slurm.one_node_slurm() as commands:
        monkeypatch.setenv("PATH", f"{commands}:{os.environ['PATH']}")
        done = fhecast("run", *arguments, "--retries", 0)
        assert done.returncode == 1, done.stderr
        assert done.stdout.endswith("index.html\n"), done.stderr
        report = sound_pages(workspace)["index"].text
        assert "crashed (SIGSEGV)" in report
        assert "Slurm ended it" in report
        sound = [job for job in Run.load(folder).jobs if job.status == "ok"]
        assert len(sound) == 2

        schedule = Schedule.load(schedule_path(folder))
        assert (schedule.node.cores, schedule.node.memory_bytes) == (2, 8000 * 2**20)
        listed = slurm.ask(commands, "scontrol", "show", "job", "--oneliner").splitlines()
        assert len(listed) == 3
        (line,) = (line for line in listed if "batch-1" in line)
        slot = schedule.steps["batch-1"]
        asked = schedule.node.request(slot.forecast_seconds, slot.forecast_bytes, 1)
        assert "OverSubscribe=NO" in line
        assert f"TimeLimit=00:{asked['runtime']}:00" in line
        assert f"MinMemoryNode={asked['mem_mb']}M" in line
        assert re.search(r"Partition=main .* CPUs/Task=2", line)

        # The survey and the jobs would all ask for more than this partition's time.
        short = [str(word).replace("=main", "=short") for word in arguments]
        done = fhecast("run", *short, "--until", "measure", "ml")
        assert done.returncode == 0, done.stderr
        run = Run.load(folder)
        assert (run.problems, run.machines) == ([], [Host().describe()])
        assert all(job in run.jobs for job in sound)

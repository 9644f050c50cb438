"""A real scheduler and two worker processes, all on 127.0.0.1."""

import os
import socket
import sys
import time
from dataclasses import replace
from pathlib import Path

import numpy as np
import psutil
import pytest
from joblib import delayed

from milviz._utils import cluster
from milviz._utils.cluster import for_each_result, workers
from milviz._utils.errors import InputError
from milviz.analysis.comparison import add_baselines
from milviz.analysis.sweep import Sweep
from milviz.cli import main
from milviz.experiment.dataset import Dataset
from milviz.experiment.design import Setup
from milviz.io import write_bags
from tests.analysis.cases import QUICK, easy_bags, hard_comparison, hard_run

distributed = pytest.importorskip("distributed")

SWEEP = Sweep(Dataset("one", easy_bags(0, 40, distance=3)), Setup(settings=QUICK), "C", (1, 9), 4)
LOOPBACK = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "silence_logs": 50}


@pytest.mark.slow
def test_two_workers_give_the_local_results_also_when_one_is_lost():
    with distributed.LocalCluster(n_workers=2, threads_per_worker=1, **LOOPBACK) as local:
        address, scheduler = local.scheduler_address, local.scheduler
        start = replace(hard_comparison(), methods=tuple(hard_comparison().stages))
        for name in ("pooling", "MILES", "mi-SVM", "miGraph"):
            n_before = scheduler.n_tasks
            with workers(address):
                method = add_baselines(start, hard_run(), [name]).methods[-1]
            assert scheduler.n_tasks >= n_before + 5
            np.testing.assert_allclose(method.scores, hard_comparison().method(method.name).scores)

        killed = []

        def kill_a_busy_worker(*result):
            busy = [worker for worker in list(scheduler.workers.values()) if worker.processing]
            if busy and not killed:
                killed.append(busy[0].address)
                psutil.Process(busy[0].pid).kill()

        with workers(address):
            remote = SWEEP.run({}, record=kill_a_busy_worker)
        assert killed[0] not in scheduler.workers
    np.testing.assert_equal(remote, SWEEP.run({}))


@pytest.mark.slow
def test_the_command_sweeps_on_one_worker_and_a_task_that_kills_it_ends_the_wait(
    tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    write_bags(easy_bags(0, 40), "bags.csv")
    sweep = ["sweep", "bags.csv", "--vary=C", "--values=1,9", "--repeats=1", "--n-rounds=1"]
    assert main([*sweep, "--out=here.csv", "--jobs=1"]) == 0
    options = {"threads_per_worker": 1, "scheduler_kwargs": {"allowed_failures": 0}, **LOOPBACK}
    with distributed.LocalCluster(n_workers=1, **options) as local:
        assert main([*sweep, "--out=there.csv", "--scheduler", local.scheduler_address]) == 0
        assert local.scheduler.n_tasks == 2
        with pytest.raises(InputError, match="kept killing"), workers(local.scheduler_address):
            for_each_result([delayed(os._exit)(1)], print, ordered=True)
    here, there = (
        sorted(Path(name).read_bytes().splitlines()) for name in ("here.csv", "there.csv")
    )
    assert there == here


def test_processes_give_the_local_results():
    short, pids = replace(SWEEP, n_repeats=1), []
    with workers(jobs=2):
        for_each_result([delayed(os.getpid)()], pids.append, ordered=True)
        in_processes = short.run({})
    assert pids != [os.getpid()]
    np.testing.assert_equal(in_processes, short.run({}))


def test_errors_come_back_and_a_deserted_cluster_ends_the_wait(monkeypatch):
    monkeypatch.setattr(cluster, "SECONDS_WITHOUT_WORKERS", 0.5)
    options = {"processes": False, "protocol": "tcp", "threads_per_worker": 1, **LOOPBACK}
    with distributed.LocalCluster(n_workers=1, **options) as local:
        address = local.scheduler_address
        unlabelled = Dataset("two", easy_bags(0), easy_bags(1).without_labels())
        with pytest.raises(InputError, match="need labels"), workers(address):
            replace(SWEEP, dataset=unlabelled).run({})
        tasks = (delayed(time.sleep)(0.05) for _ in range(1000))
        with pytest.raises(InputError, match="all its workers"), workers(address):
            for_each_result(tasks, lambda _: local.scale(0), ordered=True)
        with pytest.raises(InputError, match="has no workers"), workers(address):
            pass


def test_no_scheduler_at_the_address(monkeypatch):
    monkeypatch.setattr(cluster, "CONNECT_SECONDS", 0.3)
    with socket.socket() as ours:
        ours.bind(("127.0.0.1", 0))  # held, and never listening
        address = f"tcp://127.0.0.1:{ours.getsockname()[1]}"
        with pytest.raises(InputError, match="No Dask scheduler answers"), workers(address):
            pass


def test_without_the_extra(monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    with pytest.raises(InputError, match=r"milviz\[dask\]"), workers("never used"):
        pass

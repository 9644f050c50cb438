import threading

import numpy as np
import pytest
from threadpoolctl import threadpool_info, threadpool_limits

from milviz import InputError
from milviz._utils import memory, threads
from milviz._utils.threads import in_threads, own_threads


def blas_threads():
    return {pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas"}


@pytest.fixture
def two_threads():
    """Set from a thread that ends, so that no thread is left in control of the limit."""

    def limit(count):
        setter = threading.Thread(target=threadpool_limits, args=(count, "blas"))
        setter.start()
        setter.join()

    with own_threads():  # loads every BLAS
        pass
    before = max(blas_threads(), default=1)
    limit(2)
    if blas_threads() != {2}:
        pytest.skip("this BLAS has no limit for the whole process")
    yield
    limit(before)


def test_blas_gets_its_threads_back_after_fits_that_overlap(two_threads):
    entered, may_leave, seen = threading.Event(), threading.Event(), []

    def second():
        with own_threads():
            entered.set()
            may_leave.wait()
            seen.append(blas_threads())

    with own_threads():
        (other := threading.Thread(target=second)).start()
        entered.wait()
    may_leave.set()
    other.join()
    assert seen == [{1}] and blas_threads() == {2}


def test_nested_work_keeps_its_order_and_an_error_restores_blas(two_threads):
    def row(i):
        return list(in_threads(lambda j: i * j, range(3)))

    assert np.array_equal(list(in_threads(row, range(70))), np.outer(range(70), range(3)))
    with pytest.raises(ZeroDivisionError):
        list(in_threads(lambda i: 1 / i, range(4)))
    assert blas_threads() == {2}


@pytest.mark.parametrize(("openmp", "expected"), [(None, 7), (3, 3)])
def test_without_a_blas_pool_as_under_accelerate_all_cores_work(openmp, expected, monkeypatch):
    pools = [{"user_api": "openmp", "num_threads": openmp}] if openmp else []
    monkeypatch.setattr(threads, "cpu_count", lambda: 7)
    assert threads._allowed_threads(pools) == expected


V1 = ("memory/job", "memory.limit_in_bytes", "memory.usage_in_bytes", "total_inactive_file")
V2 = ("job", "memory.max", "memory.current", "inactive_file")


@pytest.mark.parametrize(
    ("membership", "names"),
    [
        ("0::/job/step", V2),
        ("0::/", ("", *V2[1:])),
        ("4:memory:/job/step\n0::/", V1),
        ("4:memory:/docker/unseen", ("memory", *V1[1:])),
    ],
)
def test_free_memory_is_the_containers_limit_less_its_use(membership, names, tmp_path, monkeypatch):
    folder, limit, usage, cache = tmp_path / names[0], *names[1:]
    (folder / "step").mkdir(parents=True)
    (folder / "step" / limit).write_text("max\n")
    (folder / limit).write_text("5000\n")
    (folder / usage).write_text("3000\n")
    (folder / "memory.stat").write_text(f"anon 2600\n{cache} 400\n")
    (tmp_path / "cgroup").write_text(membership)
    monkeypatch.setattr(memory, "_GROUPS", tmp_path)
    monkeypatch.setattr(memory, "_MEMBERSHIP", tmp_path / "cgroup")
    assert memory.free_bytes() == 2400
    with pytest.raises(InputError, match="Use less"):
        memory.require_memory(2401, "This", "Use less.")


def test_a_system_without_control_groups_has_its_free_memory(tmp_path, monkeypatch):
    monkeypatch.setattr(memory, "_MEMBERSHIP", tmp_path / "absent")
    assert memory.free_bytes() > 10**7

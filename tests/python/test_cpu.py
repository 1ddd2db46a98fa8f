import multiprocessing
import subprocess
import sys
import threading
import time

import covey
import numpy as np
import pytest


def test_the_cpu_is_the_default_for_numpy_and_threads_change_no_bit(noise):
    a = noise((999, 7, 7), np.complex64)
    default = covey.qr(a, mode="r")
    assert np.array_equal(default, covey.qr(a, mode="r", backend="cpu", threads=2))
    assert not np.array_equal(default, covey.qr(a, mode="r", backend="eigen"))


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_threads_work_in_a_forked_child(noise):
    a = noise((999, 5, 5))
    expected = covey.eigvalsh(a, threads=2)
    with multiprocessing.get_context("fork").Pool(1) as pool:
        found = pool.apply_async(covey.eigvalsh, (a,), {"threads": 2}).get(timeout=30)
    assert np.array_equal(found, expected)


def test_threads_work_in_the_child_of_a_parent_that_used_openmp_for_itself():
    script = """
import ctypes, os, signal
import covey, numpy as np

work = ctypes.CFUNCTYPE(None, ctypes.c_void_p)(lambda _: None)
ctypes.CDLL("libgomp.so.1").GOMP_parallel(work, None, 2, 0)
if os.fork() == 0:
    signal.alarm(20)
    covey.qr(np.ones((999, 3, 3)), threads=2)
    os._exit(0)
assert os.wait()[1] == 0
"""
    subprocess.run([sys.executable, "-W", "ignore", "-c", script], check=True)


def test_other_python_threads_run_during_a_call(noise):
    a = noise((1, 64, 64))
    call = threading.Thread(
        target=covey.power_iteration, args=(a,), kwargs={"tol": 0, "max_iterations": 1_000_000}
    )
    turns = 0
    # Python then never takes the GIL from a thread, so a call that kept it would end first.
    interval = sys.getswitchinterval()
    sys.setswitchinterval(1000)
    try:
        call.start()
        while call.is_alive():
            turns += 1
            time.sleep(0.001)
    finally:
        sys.setswitchinterval(interval)
    assert turns > 10

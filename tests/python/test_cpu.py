import inspect
import multiprocessing
import os
import select
import shutil
import signal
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


def others_share(call):
    """Of the processor time that the call takes, the share that is not its own thread's."""
    own, total = time.thread_time(), time.process_time()
    call()
    return 1 - (time.thread_time() - own) / (time.process_time() - total)


@pytest.mark.skipif(len(os.sched_getaffinity(0)) < 2, reason="needs two processors")
def test_a_large_batch_takes_as_many_threads_as_its_library_would():
    script = f"""
import os, time, covey, numpy as np, torch
{inspect.getsource(others_share)}
def is_spread(a, times=1, **options):
    return others_share(lambda: [covey.eigvalsh(a, **options) for _ in range(times)]) > 0.1

a = np.broadcast_to(np.random.default_rng(1).standard_normal((16, 16)), (100_000, 16, 16))
tensor = torch.tensor(a[0]).expand(a.shape)
torch.set_num_threads(1)
assert not is_spread(a)
del os.environ["OMP_NUM_THREADS"]
assert is_spread(a) and is_spread(np.broadcast_to(a[:400].copy(), (250, 400, 16, 16)))
assert not is_spread(a, threads=1) and not is_spread(a[:64], 1000) and not is_spread(tensor)
torch.set_num_threads(2)
assert is_spread(tensor)
os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])
assert not is_spread(a)
"""
    environment = os.environ | {"OMP_NUM_THREADS": "1"}
    subprocess.run([sys.executable, "-c", script], env=environment, check=True, timeout=120)


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_threads_work_in_a_forked_child(noise):
    a = noise((999, 5, 5))
    expected = covey.eigvalsh(a, threads=2)
    with multiprocessing.get_context("fork").Pool(1) as pool:
        found = pool.apply_async(covey.eigvalsh, (a,), {"threads": 2}).get(timeout=30)
    assert np.array_equal(found, expected)


OPENMP_HOST = """
#include <omp.h>
static int mark;
#pragma omp threadprivate(mark)

extern "C" void set_marks() {
#pragma omp parallel num_threads(2)
  mark = 7 + omp_get_thread_num();
}

extern "C" int sum_marks() {
  int sum = 0;
#pragma omp parallel num_threads(2) reduction(+ : sum)
  sum += mark;
  return sum;
}
"""


@pytest.mark.skipif(shutil.which("g++") is None, reason="needs g++")
def test_a_hosts_openmp_data_survive_a_fork_and_threads_work_in_the_child(tmp_path):
    host = tmp_path / "host.so"
    compile_host = ["g++", "-fopenmp", "-shared", "-fPIC", "-xc++", "-", "-o", host]
    subprocess.run(compile_host, input=OPENMP_HOST, text=True, check=True)
    # GNU's own runtime is loaded first, because Conda gives LLVM's the same name.
    libgomp = subprocess.check_output(["g++", "-print-file-name=libgomp.so.1"], text=True).strip()
    script = f"""
import ctypes, os, signal
ctypes.CDLL({libgomp!r}, ctypes.RTLD_GLOBAL)
host = ctypes.CDLL({str(host)!r})
import covey, numpy as np

a = np.random.default_rng(1).standard_normal((9999, 5, 5))
host.set_marks()
expected = covey.eigvalsh(a, threads=3)
assert host.sum_marks() == 15, "lost in a call"
if os.fork() == 0:
    signal.alarm(20)
    os._exit(not np.array_equal(covey.eigvalsh(a, threads=2), expected))
assert os.wait()[1] == 0, "the child failed"
assert host.sum_marks() == 15, "lost in a fork"
"""
    subprocess.run([sys.executable, "-W", "ignore", "-c", script], check=True, timeout=60)


ENDLESS = "tol=0, max_iterations=2**31 - 1"


@pytest.mark.parametrize("options", ["", "threads=2", "backend='eigen'"])
@pytest.mark.parametrize(
    "call",
    [
        "eigvalsh(np.broadcast_to(a, (100_000, 128, 128))",
        # A ridge for each matrix keeps the batch from sharing one factorisation.
        "lstsq(np.broadcast_to(a, (200_000, 128, 128)), a[0], ridge=np.ones(200_000)",
        f"power_iteration(a, {ENDLESS}",
        f"power_iteration(np.broadcast_to(a[:4, :4], (999, 4, 4)), {ENDLESS}",
        "qr(np.broadcast_to(largest, (50, 4096, 256)), 'r', pivoting=True",
        "lstsq(largest, np.broadcast_to(largest[:, :1], (4096, 4000))",
    ],
    ids=["eigvalsh", "lstsq", "one-endless", "many-endless", "largest-qr", "largest-lstsq"],
)
def test_ctrl_c_ends_a_long_call_within_a_second(call, options):
    script = f"""
import signal, covey, numpy as np
signal.signal(signal.SIGINT, signal.default_int_handler)
a = np.random.default_rng(1).standard_normal((128, 128), np.float32)
largest = np.random.default_rng(2).standard_normal((4096, 512)).view(complex)
try:
    print("started", flush=True)
    covey.{call}, {options})
except KeyboardInterrupt:
    print(covey.eigvalsh([[2.0]], {options}), flush=True)
"""
    with subprocess.Popen([sys.executable, "-c", script], stdout=subprocess.PIPE) as process:
        try:
            assert process.stdout.readline() == b"started\n"
            time.sleep(0.3)
            process.send_signal(signal.SIGINT)
            assert select.select([process.stdout], [], [], 1)[0], "no answer within a second"
            assert process.stdout.readline() == b"[2.]\n"
        finally:
            process.kill()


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

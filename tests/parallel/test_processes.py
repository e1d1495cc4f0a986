import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest
from threadpoolctl import threadpool_info

from tallies.parallel.processes import run_all


def blas_threads(_=None):
    return {each["num_threads"] for each in threadpool_info() if each["user_api"] == "blas"}


def test_jobs_have_one_blas_thread_and_the_setting_comes_back():
    before = blas_threads()
    with ThreadPoolExecutor(2) as pool:
        for executor in (None, pool, None):
            assert all(found <= {1} for found in run_all(blas_threads, range(6), executor))
            assert blas_threads() == before


BUSY = """
import os, time, loky
from tallies.parallel import processes

def job(number):
    if number:
        os.write(1, b"working\\n")
        time.sleep(30)

loky.cpu_count = lambda: 2
processes.TRIAL_SECONDS = processes.START_SECONDS = 0
processes.run_all(job, range(3), None)
"""


@pytest.mark.parametrize("ending", [signal.SIGTERM, getattr(signal, "SIGKILL", signal.SIGTERM)])
def test_no_worker_outlives_its_parent(ending):
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
    with subprocess.Popen([sys.executable, "-c", BUSY], **pipes) as parent:
        assert [parent.stdout.readline() for _ in range(2)] == [b"working\n"] * 2
        parent.send_signal(ending)
        parent.communicate(timeout=10)  # the output stays open while any worker lives

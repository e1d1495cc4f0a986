from concurrent.futures import ThreadPoolExecutor

from threadpoolctl import threadpool_info

from tallies.regression.batches import run_all


def blas_threads(_=None):
    return {each["num_threads"] for each in threadpool_info() if each["user_api"] == "blas"}


def test_jobs_have_one_blas_thread_and_the_setting_comes_back():
    before = blas_threads()
    with ThreadPoolExecutor(2) as pool:
        for executor in (None, pool, None):
            assert all(found <= {1} for found in run_all(blas_threads, range(6), executor))
            assert blas_threads() == before

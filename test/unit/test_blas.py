from concurrent.futures import ThreadPoolExecutor

import numpy as np
from threadpoolctl import threadpool_info, threadpool_limits

import xdsl_ascend as xa
from xdsl_ascend.interpreter.blas import one_blas_thread
from xdsl_ascend.interpreter.machine import Core


def threads():
    return {each["num_threads"] for each in threadpool_info() if each["user_api"] == "blas"}


def test_a_kernel_runs_on_one_thread_and_gives_the_others_back(monkeypatch):
    seen, finish = [], Core.finish
    monkeypatch.setattr(Core, "finish", lambda core: (seen.append(threads()), finish(core)))
    with threadpool_limits(2, "blas"):
        xa.matmul(16, 32, 16)(np.ones((16, 32), np.int8), np.ones((32, 16), np.int8))
        assert seen == [{1}] and threads() == {2}


def test_runs_may_end_in_the_order_of_their_starts():
    first, second = one_blas_thread(), one_blas_thread()
    with threadpool_limits(2, "blas"):
        first.__enter__(), second.__enter__()
        first.__exit__(None, None, None)
        assert threads() == {1}
        second.__exit__(None, None, None)
        assert threads() == {2}


def test_another_thread_may_end_the_last_run():
    before, first, second = threads(), one_blas_thread(), one_blas_thread()
    with ThreadPoolExecutor(1) as other:
        first.__enter__(), other.submit(second.__enter__).result()
        first.__exit__(None, None, None)
        assert threads() == {1}
        other.submit(second.__exit__, None, None, None).result()
    assert threads() == before

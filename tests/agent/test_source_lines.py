import gc
import os
import time
from concurrent.futures import ThreadPoolExecutor

from ddpdoctor.agent.hang_stacks import describe_lines


def test_several_threads_read_sources_at_once():
    """Python 3.11 fails if threads of different stack depths take turns while they build syntax trees."""

    def describe(depth):
        return describe(depth - 1) if depth else describe_lines(os.getpid(), os.__file__, [1])

    def let_another_thread_run(*_):
        time.sleep(0.001)

    gc.callbacks.append(let_another_thread_run)
    try:
        with ThreadPoolExecutor(4) as pool:
            described = list(pool.map(describe, range(16)))
    finally:
        gc.callbacks.remove(let_another_thread_run)
    assert [list(each) for each in described] == [[1]] * 16

import threading
from contextlib import closing
from functools import partial

import pytest

from cfrec.reading.compiled import threads


@pytest.fixture(params=[1, 2, 8], autouse=True)
def cores(request, monkeypatch):
    monkeypatch.setattr(threads, "usable_cores", lambda: request.param)
    before = threading.active_count()
    yield
    assert threading.active_count() == before


def test_each_round_of_jobs_is_done_when_its_block_ends():
    done = []
    with closing(threads.Crew()) as crew:
        for end in range(3, 300, 3):
            with crew.meanwhile(*(partial(done.append, job) for job in range(end - 3, end))):
                pass
            assert sorted(done) == list(range(end))


def test_the_error_of_a_job_reaches_the_caller():
    with pytest.raises(ZeroDivisionError), threads.meanwhile(int, lambda: 1 / 0, int):
        pass


def test_an_interrupted_caller_leaves_no_thread():
    with pytest.raises(KeyboardInterrupt), threads.meanwhile(int, int):
        raise KeyboardInterrupt

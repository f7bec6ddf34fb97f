import threading
import time

from tests.gui import wait_until


def until_cancelled(progress):
    while True:
        progress("Spinning", None)
        time.sleep(0.005)


def test_work_runs_off_the_gui_thread_and_reports_on_it(jobs):
    threads = []
    jobs.submit(
        "a",
        lambda progress: threading.current_thread(),
        lambda worker: threads.extend([worker, threading.current_thread()]),
    )
    wait_until(lambda: threads)
    assert threads[0] is not threading.main_thread()
    assert threads[1] is threading.main_thread()


def test_the_newest_request_wins_within_its_channel_alone(jobs):
    results = []
    jobs.submit("other", until_cancelled, results.append)
    jobs.submit("a", until_cancelled, results.append)
    for number in range(5):
        jobs.submit("a", lambda progress, number=number: number, results.append)
    wait_until(lambda: not jobs.is_busy("a"))
    assert results == [4]
    assert jobs.is_busy("other")


def test_a_failure_is_delivered_and_a_cancelled_result_is_not(jobs):
    outcomes = []
    jobs.submit("a", lambda progress: 1 / 0, outcomes.append, outcomes.append)
    jobs.submit("b", lambda progress: "finished anyway", outcomes.append)
    jobs.cancel("b")
    wait_until(lambda: jobs.is_idle)
    assert [type(outcome) for outcome in outcomes] == [ZeroDivisionError]

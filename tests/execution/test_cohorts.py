"""The search sees single jobs, whatever the workers are handed."""

from collections import deque

from deap_hpo.execution import cohorts
from deap_hpo.execution.answers import HostLost
from deap_hpo.execution.cohorts import Cohorts
from deap_hpo.execution.executor import Reply
from deap_hpo.execution.reruns import Reruns
from deap_hpo.trials import Cohort, Failure, Job, Part, Probe, Resolution, Result, is_last


class Workers:
    """Answers only what the test tells it to."""

    def __init__(self, count):
        self.free_slots, self.tasks, self.replies = count, [], deque()

    def submit(self, task):
        assert self.free_slots
        self.free_slots -= 1
        self.tasks.append(task)

    def next_reply(self, timeout):
        if self.replies and is_last(self.replies[0].answer):
            self.free_slots += 1
        return self.replies.popleft() if self.replies else None


def answer(executor, workers, task, *answers):
    workers.replies.extend(Reply(task, each) for each in answers)
    return [reply for _ in range(len(answers) + 10) if (reply := executor.next_reply(0))]


def probed_jobs(executor, workers, footprints, **fields):
    for number, footprint in enumerate(footprints):
        executor.submit(probe := Probe({"n": number}, {}, 0))
        answer(executor, workers, probe, Resolution(probe.genome, footprint=footprint))
    workers.tasks.clear()
    return [Job(number, {"n": number}, range(4), **fields) for number in range(len(footprints))]


def handed_over(executor, workers, jobs):
    for job in jobs:
        executor.submit(job)
    executor.next_reply(0)
    return [
        [job.trial for job in task.jobs] if isinstance(task, Cohort) else task.trial for task in workers.tasks
    ]


def test_jobs_that_can_share_are_dealt_evenly_and_the_others_go_alone():
    executor = Cohorts(workers := Workers(3), 10)
    jobs = probed_jobs(executor, workers, [9, 9, None, 9, 9, 9])
    assert handed_over(executor, workers, jobs) == [2, [0, 1, 3], [4, 5]]


def test_a_cohort_waits_for_a_probe_that_may_add_to_it():
    executor = Cohorts(workers := Workers(2), 10)
    (job,) = probed_jobs(executor, workers, [9])
    executor.submit(probe := Probe({}, {}, 0))
    executor.submit(job)
    executor.next_reply(0)
    assert workers.tasks == [probe]


def test_a_cohort_takes_no_more_than_there_is_room_for():
    executor = Cohorts(workers := Workers(1), 10)
    jobs = probed_jobs(executor, workers, [1, cohorts.ROOM // 2, 1])
    executor.submit(jobs[0])
    assert executor.free_slots == 1
    executor.submit(jobs[1])
    assert executor.free_slots == 0
    assert handed_over(executor, workers, []) == [[0, 1]]


def test_each_job_gets_its_own_results_and_its_share_of_the_time():
    executor = Cohorts(workers := Workers(1), 10)
    jobs = probed_jobs(executor, workers, [9, 9], seconds_left=60)
    handed_over(executor, workers, jobs)
    (cohort,) = workers.tasks
    assert all(job.seconds_left < 60 for job in cohort.jobs)
    parts = [Part(1, Result(seconds=2, interim=True)), Part(0, Result(seconds=6)), Part(1, Result(seconds=8))]
    replies = answer(executor, workers, cohort, *parts, Result())
    assert [(task, result.seconds) for task, result in replies] == [(jobs[1], 1), (jobs[0], 3), (jobs[1], 4)]
    assert executor.free_slots == 1


def test_after_a_failure_the_unfinished_go_on_alone_from_their_last_copy():
    executor = Reruns(Cohorts(workers := Workers(1), 10))
    jobs = probed_jobs(executor, workers, [9, 9, 9])
    handed_over(executor, workers, jobs)
    copy = Result({"loss": [3.0, 2.0]}, finished=False, interim=True, state=b"saved")
    replies = answer(
        executor, workers, workers.tasks.pop(), Part(0, Result()), Part(1, copy), Failure("Boom")
    )
    assert [reply.task for reply in replies] == jobs[:2]
    again = workers.tasks.pop()
    assert (again.trial, again.epochs, again.state) == (1, range(2, 4), b"saved")
    assert answer(executor, workers, again, Failure("Boom")) == [(jobs[1], Failure("Boom"))]
    assert workers.tasks == [jobs[2]]


def test_bad_input_is_not_tried_again():
    executor = Reruns(Cohorts(workers := Workers(1), 10))
    jobs = probed_jobs(executor, workers, [9, 9])
    handed_over(executor, workers, jobs)
    failure = Failure("No such objective", bad_input=True)
    assert answer(executor, workers, workers.tasks.pop(), failure) == [(job, failure) for job in jobs]


def test_a_lost_host_does_not_break_up_its_cohort():
    executor = Reruns(Cohorts(workers := Workers(1), 10))
    handed_over(executor, workers, probed_jobs(executor, workers, [9, 9]))
    assert answer(executor, workers, workers.tasks.pop(), HostLost("Gone")) == []
    assert handed_over(executor, workers, []) == [[0, 1]]

"""The jobs and who waits on them: plain state, kept under a lock in one process or in Redis.

A job is a step's call, so identical requests share one. Each waiter holds a ticket that polling renews, and a
job is stopped only when nobody has held a ticket for it for a while.

Small jobs pass large ones: in the queue, and on a spare worker once large ones hold all of a queue's own.
"""

from collections import Counter
from dataclasses import dataclass, field

from clusterdeck.compute.engine import config
from clusterdeck.compute.problem import Problem

LEASE = 90  # seconds; a browser lets a hidden tab poll only once a minute
SILENCE = 15  # after which a worker counts as lost
GRACE = {"fit": 2.0, "map": 8.0}  # about what a restart costs, so a nearly finished job is left to finish
STARTING = {"fit": "Starting up", "map": "Compiling UMAP (slow only on the first run)"}
MOST_QUEUED, MOST_FOR_ONE = 400, 24
LARGE = 10  # seconds, estimated or already spent
PATIENCE = 2  # for how many times its own length a job lets smaller ones pass
MOST_SPARES = 2  # for each queue; the second is for when a job on the first turns out large


@dataclass(frozen=True)
class Status:
    stage: str = ""
    fraction: float | None = None
    seconds: float = 0
    ended: dict[str, Problem | None] = field(default_factory=dict)  # by job key


@dataclass
class Job:
    key: str
    queue: str
    visitor: str
    submitted: float
    wanted: float
    helps: str = ""  # the job whose parts it computes, if it is only a helper
    stage: str = ""  # empty while it is queued
    fraction: float | None = None
    heard: float = 0
    seconds: float = 0  # as estimated
    started: float = 0


@dataclass
class JobQueue:
    now: float = 0
    jobs: dict[str, Job] = field(default_factory=dict)
    tickets: dict[str, tuple[list[str], float]] = field(default_factory=dict)
    failures: dict[str, tuple[Problem, float]] = field(default_factory=dict)
    workers: dict[str, tuple[str, bool, float]] = field(default_factory=dict)  # queue, warm, last heard

    def advance(self, now: float) -> None:
        """Move the clock on, and drop whatever has run out."""
        tidy, self.now = int(now * 4) != int(self.now * 4), now
        if not tidy:
            return
        self.tickets = {name: entry for name, entry in self.tickets.items() if entry[1] > now - LEASE}
        self.failures = {key: entry for key, entry in self.failures.items() if entry[1] > now - LEASE}
        self.workers = {name: entry for name, entry in self.workers.items() if entry[2] > now - SILENCE}
        held = self._held()
        for job in list(self.jobs.values()):
            if job.stage and job.heard < now - SILENCE:
                self.end(job.key, lost(job.stage))
            elif not job.stage and not self._wanted(job, held):
                self.end(job.key, None)
            elif not self.staff(job.queue) and job.submitted < now - 2 * SILENCE:
                self.end(job.key, Problem("No worker is running.", "Ask the host to start one."))

    def _held(self) -> set[str]:
        return {key for keys, _ in self.tickets.values() for key in keys}

    def _wanted(self, job: Job, held: set[str]) -> bool:
        if job.helps in self.jobs and self._wanted(self.jobs[job.helps], held):
            job.wanted = self.now
        return job.key in held or self.now < job.wanted + GRACE[job.queue]

    def staff(self, queue: str, spare: bool = False) -> list[bool]:
        """Whether each of a queue's own workers is warm, or each of its spare ones."""
        return [warm for post, warm, _ in self.workers.values() if post == _post(queue, spare)]

    def _large(self, job: Job) -> bool:
        """An estimate leaves out earlier steps, so a job can also prove large by running long."""
        return job.seconds > LARGE or bool(job.stage and self.now > job.started + LARGE)

    def _large_running(self, queue: str) -> int:
        return sum(self._large(job) for job in self.jobs.values() if job.queue == queue and job.stage)

    def _running(self, queue: str) -> Counter[str]:
        """How many of a queue's workers each visitor has."""
        jobs = self.jobs.values()
        return Counter(job.visitor for job in jobs if job.queue == queue and job.stage and not job.helps)

    def _waiting(self, queue: str, spare: bool) -> list[Job]:
        """The jobs that wait for one of a queue's workers, or that a spare one could take, in their turns."""
        held, running = self._held(), self._running(queue)

        def turn(job: Job) -> tuple[bool, bool, int, float]:
            due = job.submitted + PATIENCE * job.seconds
            return bool(job.helps), job.key not in held, running[job.visitor], due

        waiting = (job for job in self.jobs.values() if job.queue == queue and not job.stage)
        return sorted((job for job in waiting if not (spare and (job.helps or self._large(job)))), key=turn)

    # For visitors

    def submit(self, key: str, queue: str, visitor: str, seconds: float = 0, helps: str = "") -> bool:
        """Queue a job that is estimated to take `seconds`. Returns whether it is new."""
        self.failures.pop(key, None)
        if key in self.jobs:
            self.jobs[key].wanted = self.now
            return False
        if len(self.jobs) >= MOST_QUEUED:
            raise Problem("The server's queue is full.", "Retry in a minute.")
        own = [job for job in self.jobs.values() if job.visitor == visitor and not job.helps]
        if config.current().shared and not helps and len(own) >= MOST_FOR_ONE:
            held = self._held()
            if not (stale := next((job for job in own if not job.stage and job.key not in held), None)):
                raise Problem(f"You already have {MOST_FOR_ONE} jobs waiting.", "Retry when some have ended.")
            del self.jobs[stale.key]  # left behind by a dragged slider
        self.jobs[key] = Job(key, queue, visitor, self.now, self.now, helps, seconds=seconds)
        return True

    def watch(self, ticket: str, keys: list[str]) -> None:
        self.tickets[ticket] = keys, self.now

    def poll(self, ticket: str) -> Status:
        """A job or ticket that is no longer known counts as ended, so that its waiter asks afresh."""
        keys, _ = self.tickets.get(ticket, ([], 0))
        if not keys:
            return Status(ended={"": None})
        self.tickets[ticket] = keys, self.now
        ended = {
            key: self.failures[key][0] if key in self.failures else None
            for key in keys
            if key not in self.jobs
        }
        if not (jobs := [self.jobs[key] for key in keys if key in self.jobs]):
            return Status(ended=ended)
        job = min(jobs, key=lambda job: not job.stage)
        return Status(job.stage or self._place(job), job.fraction, self.now - job.submitted, ended)

    def _place(self, job: Job) -> str:
        if not any(self.staff(job.queue)):
            return STARTING[job.queue] if self.staff(job.queue) else "Waiting for a worker to start"
        passing = not self._large(job) and self._large_running(job.queue) >= len(self.staff(job.queue))
        turns = [other.key for other in self._waiting(job.queue, spare=passing)]
        return f"Waiting for a worker: number {[*turns, job.key].index(job.key) + 1} in the queue"

    def release(self, ticket: str) -> None:
        for key in self.tickets.pop(ticket, ([], 0))[0]:
            if key in self.jobs:
                self.jobs[key].wanted = self.now

    # For workers

    def present(self, worker: str, queue: str, warm: bool, spare: bool = False) -> None:
        self.workers[worker] = _post(queue, spare), warm, self.now

    def leave(self, worker: str) -> None:
        self.workers.pop(worker, None)

    def needs_spare(self, queue: str) -> bool:
        """Whether a small job waits while large ones hold every worker, and one more may be started."""
        spares = len(self.staff(queue, spare=True))
        blocked = self._large_running(queue) >= len(self.staff(queue)) + spares
        return blocked and spares < MOST_SPARES and bool(self._next(queue, spare=True))

    def _next(self, queue: str, spare: bool) -> Job | None:
        """Among strangers, no one visitor gets all of a queue's workers."""
        running = self._running(queue)
        most = max(1, len(self.staff(queue)) - 1) if config.current().shared else MOST_QUEUED
        return next(
            (job for job in self._waiting(queue, spare) if job.helps or running[job.visitor] < most), None
        )

    def take(self, queue: str, spare: bool = False) -> str | None:
        """Start the next job, and return its key. A spare worker gets only small ones."""
        if not (job := self._next(queue, spare)):
            return None
        job.stage, job.started, job.heard = "Starting", self.now, self.now
        return job.key

    def report(self, key: str, stage: str, fraction: float | None) -> bool:
        """Returns whether anyone still wants the job."""
        if not (job := self.jobs.get(key)):
            return False
        job.stage, job.fraction, job.heard = stage, fraction, self.now
        return self._wanted(job, self._held())

    def end(self, key: str, problem: Problem | None) -> None:
        if self.jobs.pop(key, None) and problem:
            self.failures[key] = problem, self.now


def _post(queue: str, spare: bool) -> str:
    return f"spare {queue}" if spare else queue


def lost(stage: str) -> Problem:
    return Problem(f"The worker stopped during “{stage}”.", "It may have run out of memory.")

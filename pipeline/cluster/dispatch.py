"""Hand jobs to a Dask scheduler and collect their replies, while workers come and go."""

import logging
import pickle
import platform
import queue
import socket
import time
import uuid
from collections import Counter, deque
from collections.abc import Callable, Generator, Sequence
from importlib import metadata
from typing import TYPE_CHECKING, Any

from framesift.pipeline.cluster.orders import Reply, UnfitWorkerError
from framesift.pipeline.cluster.usage import Ledger, Usage
from framesift.tasks.errors import FramesiftError

if TYPE_CHECKING:
    from distributed import Client, Future

Call = Callable[[], Reply]
Replies = Generator[tuple[int, str, Reply], None, None]  # each with its call's number and its worker

LOCAL = "local"  # the name of the worker that the driver itself is
PROMISED_THREADS = "framesift-threads"  # in the metadata of a scheduler that we launched

_BACKLOG = 5_000  # jobs that a user's scheduler holds at once
_LOST_WORKERS = 5  # times that a job is submitted again after Dask has given up on it
_LOOK_SECONDS = 5.0  # between looks at the cluster
_SETTLE_SECONDS = 2.0  # workers that are started together arrive within this of each other

_log = logging.getLogger("framesift")


class Dispatcher:
    """For our own cluster, whose one worker is in this process."""

    def __init__(self, client: "Client", backlog: int) -> None:
        self.client, self._backlog = client, backlog

    def run(self, calls: Sequence[Call], homes: Sequence[str] = ()) -> Replies:
        """Yield replies as they come. `homes` are the workers to prefer."""
        waiting, losses = deque(range(len(calls))), Counter[int]()
        running: dict[Future[Any], int] = {}
        finished: queue.SimpleQueue[Future[Any]] = queue.SimpleQueue()
        try:
            while waiting or running:
                while waiting and len(running) < self._backlog:
                    number = waiting.popleft()
                    where = {"workers": [homes[number]], "allow_other_workers": True} if homes else {}
                    # As bytes, a job is not searched for futures, and the scheduler needs no framesift.
                    future = self._submit(pickle.dumps(calls[number]), priority=-number, **where)
                    running[future] = number
                    future.add_done_callback(finished.put)
                future = self._next(finished)
                number = running.pop(future)
                try:
                    answer = future.result()
                except Exception:  # the task itself never raises, so this is the cluster's fault
                    losses[number] += 1
                    # A broken connection cancels every job. Dask then reconnects, or closes the client.
                    while self.client.status == "connecting":
                        time.sleep(0.1)
                    if losses[number] > _LOST_WORKERS or self.client.status != "running":
                        raise
                    waiting.append(number)
                    continue
                yield number, *self._opened(answer)
        except UnfitWorkerError:
            raise
        except Exception as loss:
            raise FramesiftError(f"The cluster cannot run a job: {loss}") from loss
        finally:
            for future in running:
                future.release()

    def _submit(self, call: bytes, **options: Any) -> "Future[Any]":
        future: Future[Any] = self.client.submit(_answer, call, key=_new_key(), **options)
        return future

    def _next(self, finished: "queue.SimpleQueue[Future[Any]]") -> "Future[Any]":
        return finished.get()

    def _opened(self, answer: Any) -> tuple[str, Reply]:
        return LOCAL, answer


class RemoteDispatcher(Dispatcher):
    """For any other cluster. Its workers may be late, get lost, or run another version."""

    def __init__(self, client: "Client", ledger: Ledger) -> None:
        super().__init__(client, _BACKLOG)
        self.threads = 0  # those present or, if we launched it, asked for; 0 until `greet`
        self._ledger, self._version, self._gate = ledger, metadata.version("framesift"), _make_gate()
        self._present: dict[str, int] = {}  # threads by address
        self._keys: set[str] = set()
        self._promised, self._looked = 0, 0.0
        self._empty_since: float | None = None
        self._minutes = 0  # of that wait, when it was last mentioned

    def greet(self, call: Call) -> Replies:
        """Have each worker answer `call`. If there is none, wait."""
        self._promised = self.client.get_metadata(PROMISED_THREADS, 0)
        self._look()
        if not self._present:
            yield from self.run([call])  # only a task makes an adaptive cluster grow
            known = -1
            while not self._promised and len(self._present) > known:
                known = len(self._present)
                time.sleep(_SETTLE_SECONDS)
                self._look()
        ours = platform.python_version()
        for address, theirs in self.client.run(platform.python_version, on_error="ignore").items():
            if theirs.split(".")[:2] != ours.split(".")[:2]:
                raise UnfitWorkerError(f"Worker {address} runs Python {theirs}, but this is {ours}.")
        yield from self.run([call] * len(self._present), list(self._present))

    def run(self, calls: Sequence[Call], homes: Sequence[str] = ()) -> Replies:
        yield from super().run(calls, homes)
        self._look()

    def _submit(self, call: bytes, **options: Any) -> "Future[Any]":
        self._keys.add(key := _new_key())
        future: Future[Any] = self.client.submit(self._gate, self._version, call, key=key, **options)
        return future

    def _next(self, finished: "queue.SimpleQueue[Future[Any]]") -> "Future[Any]":
        while True:
            if time.monotonic() >= self._looked + _LOOK_SECONDS and self.client.status != "connecting":
                self._look()
            try:
                return finished.get(timeout=_LOOK_SECONDS)
            except queue.Empty:
                continue

    def _opened(self, answer: Any) -> tuple[str, Reply]:
        worker, reply = answer
        if isinstance(reply, str):
            raise UnfitWorkerError(f"Worker {worker} {reply}")
        if isinstance(reply.error, UnfitWorkerError):
            raise UnfitWorkerError(f"Worker {worker} {reply.error}")
        if isinstance(reply.error, OSError):  # storage may fail for this worker alone
            _log.warning("A job failed on worker %s.", worker)
        return worker, reply

    def _look(self) -> None:
        """Note who has come and gone, and say so if nobody is there."""
        former, self._present, self._looked = self._present, self.client.nthreads(), time.monotonic()
        self.threads = max(self._promised, sum(self._present.values()), 1)
        for address in former.keys() - self._present.keys():
            self._note_loss(address)
        if self._present:
            self._empty_since = None
        elif self._empty_since is None:
            self._empty_since, self._minutes = self._looked, 0
            _log.warning("The cluster has no workers; waiting for one.")
        elif (minutes := int(self._looked - self._empty_since) // 60) > 2 * self._minutes:
            self._minutes = minutes
            _log.warning("Still waiting for a worker, after %d min.", minutes)

    def _note_loss(self, address: str) -> None:
        # Dask runs a lost worker's tasks again by itself, and only its log of events tells.
        events = [event for _, event in self.client.get_events(address) if isinstance(event, dict)]
        held = self._keys & {key for event in events for key in event.get("processing-tasks", ())}
        self._ledger.lost_workers += 1
        if held:
            self._ledger.charge(None, Usage(retries=len(held)))
            _log.warning("Worker %s is gone; its jobs will run elsewhere.", address)


def _new_key() -> str:
    return f"framesift-{uuid.uuid4().hex}"


def _answer(call: bytes) -> Any:
    return pickle.loads(call)()


def _make_gate() -> Callable[[str, bytes], tuple[str, Any]]:
    """A local function is pickled with its code, so it runs on a worker with any framesift, or none."""

    def gate(wanted: str, call: bytes) -> tuple[str, Any]:
        """Give the worker's name, and either the call's reply or what keeps the worker from making it."""
        from distributed import get_worker

        name, address = get_worker().name, get_worker().address
        worker = f"{address} ({'' if name == address else f'{name}, '}on {socket.gethostname()})"
        try:
            if (version := metadata.version("framesift")) != wanted:
                return worker, f"runs framesift {version}, but this is {wanted}."
            loaded = pickle.loads(call)
        except Exception as error:
            return worker, f"cannot load framesift {wanted} or what the job needs: {error}"
        return worker, loaded()

    return gate

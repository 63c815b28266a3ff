"""Workers on a Dask cluster. They need derivo and the plugins installed, but no shared disk."""

import threading
import uuid
import warnings
from collections.abc import Iterator
from concurrent.futures import Future
from contextlib import ExitStack, contextmanager, suppress
from typing import Any

import attrs

from derivo import DerivoError, PluginError, SettingError, settings
from derivo.experiments import Payload, Task, WorkerLost

ANSWER_SECONDS = 2.0
PATIENCE_SECONDS = 5.0


class NoWorkers(UserWarning):
    """The cluster has no workers, so the experiment waits."""


@attrs.frozen(kw_only=True)
class Dask:
    """A Dask cluster of your own. Needs the extra derivo[dask]."""

    address: str | None = settings.field(None, "The scheduler's, as tcp://HOST:8786.", str)
    client: Any = settings.anything(None, "In Python, a distributed.Client instead.")
    timeout: float = settings.number(30.0, "Seconds to wait for the scheduler to answer.", low=0)

    def __attrs_post_init__(self) -> None:
        if (self.address is None) == (self.client is None):
            raise SettingError("give either the scheduler's address or a client.")

    @contextmanager
    def start(self, payload: Payload) -> Iterator["_Cluster"]:
        packed = payload.pack(with_files=True)
        with ExitStack() as stack:
            client = self.client or stack.enter_context(self._connect())
            cluster = _Cluster(client, packed)
            stack.callback(cluster.close)
            yield cluster

    def _connect(self) -> Any:
        try:
            from distributed import Client
        except ImportError:
            raise PluginError("Dask is not installed. Run: pip install 'derivo[dask]'") from None
        try:
            return Client(self.address, timeout=self.timeout, set_as_default=False)  # type: ignore[no-untyped-call]
        except (OSError, ValueError) as error:
            raise SettingError(f"No Dask scheduler answers at {self.address}: {error}") from None


def _unusable(error: BaseException) -> PluginError:
    return PluginError(
        f"The Dask cluster cannot do the work: {error!r}. Its scheduler must stay up, and it and "
        "the workers need the same derivo and plugins as this machine."
    )


@contextmanager
def _reaching_scheduler() -> Iterator[None]:
    try:
        yield
    except Exception as error:
        raise _unusable(error) from error


class _Cluster:
    def __init__(self, client: Any, packed: bytes) -> None:
        from derivo_plugins.executors.dask_worker import WorkerStates

        self._client, self._name = client, f"derivo-{uuid.uuid4().hex}"
        self._under_way: set[Any] = set()
        # The scheduler keeps a plugin, and gives it to workers that join or restart later.
        with _reaching_scheduler():
            client.register_plugin(WorkerStates(packed), name=self._name)
        self._closed = threading.Event()
        threading.Thread(target=self._watch, daemon=True).start()

    def _watch(self) -> None:
        """Say once of each spell without workers why nothing happens."""
        has_said = False
        with suppress(Exception):  # the tasks report a scheduler that has gone
            while not self._closed.wait(PATIENCE_SECONDS):
                is_empty = not self._client.nthreads()
                if is_empty and not has_said:
                    message = "The Dask cluster has no workers. Waiting for one; Ctrl-C stops."
                    warnings.warn(message, NoWorkers, stacklevel=1)
                has_said = is_empty

    @property
    def count(self) -> int:
        """Twice the threads: none waits for the network, and an adaptive cluster sees demand."""
        with _reaching_scheduler():
            return 2 * max(1, sum(self._client.nthreads().values()))

    def submit(self, task: Task) -> "Future[Any]":
        local: Future[Any] = Future()
        self._send(task, local)
        return local

    def _send(self, task: Task, local: "Future[Any]") -> None:
        from derivo_plugins.executors.dask_worker import perform

        key = f"derivo-{uuid.uuid4().hex}"
        with _reaching_scheduler():
            remote = self._client.submit(perform, self._name, key, task, key=key)
        self._under_way.add(remote)
        remote.add_done_callback(lambda remote: self._relay(remote, task, local))

    def _relay(self, remote: Any, task: Task, local: "Future[Any]") -> None:
        from distributed import KilledWorker

        try:
            try:
                local.set_result(remote.result())
            except KilledWorker:
                if self._client.get_metadata([remote.key], None):
                    raise WorkerLost("Its Dask workers died.") from None
                self._send(task, local)  # Dask also blames a task that only waited on a worker
        except DerivoError as error:
            local.set_exception(error)
        except BaseException as error:
            local.set_exception(_unusable(error))
        self._under_way.discard(remote)

    def interrupt(self) -> None:
        from derivo_plugins.executors.dask_worker import interrupt

        with suppress(OSError):  # a cluster that does not answer has nothing to send back
            self._client.run(
                interrupt, self._name, on_error="ignore", callback_timeout=ANSWER_SECONDS
            )

    def close(self) -> None:
        self._closed.set()
        if self._client.status == "running":
            with suppress(OSError):  # the scheduler has gone, and the work with it
                self._client.cancel(list(self._under_way))
                self._client.unregister_worker_plugin(self._name)

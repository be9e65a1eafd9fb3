"""Running a model over a stream of work: in this process, in joblib's, or on a Dask cluster."""

import gc
import pickle
import signal
import tempfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import cache, partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

from fstslu._io.files import temporary_folder
from fstslu.batch import runs
from fstslu.errors import FstsluError, InputError

if TYPE_CHECKING:
    from fstslu.model import Model

Item = TypeVar("Item")
Result = TypeVar("Result")

# joblib reads on however slowly its results are taken, so it gets only this many items a worker at a time.
_ITEMS_A_TURN = 64


class Workers:
    """`count` workers. Without `send`, which gives them a model and returns a handle, it is this process."""

    def __init__(self, count: int = 1, send: "Callable[[Model], Any] | None" = None) -> None:
        self.count, self._send = count, send and cache(send)

    @property
    def jobs(self) -> int:
        """What `joblib.Parallel` must be told. With 1 it would stay here, even beside a cluster of one."""
        return max(self.count, 2) if self.are_elsewhere else 1

    @property
    def are_elsewhere(self) -> bool:
        """Whether the work leaves this process."""
        return self._send is not None

    def map(
        self, function: "Callable[[Model, Item], Result]", model: "Model", items: Iterable[Item]
    ) -> Iterator[Result]:
        """Each item's result, in order and in constant memory. The model goes to each worker once."""
        if self._send is None:
            yield from (function(model, item) for item in items)
            return
        from joblib import Parallel, delayed

        handle = self._send(model)
        with Parallel(batch_size=1, return_as="generator") as parallel:
            for turn in runs(items, _ITEMS_A_TURN * self.count):
                # Dask searches a task's arguments for tasks, so the item goes inside the function.
                results = parallel(delayed(partial(_run, function, item))(handle) for item in turn)
                try:
                    # Not `yield from`, which would close `results`.
                    for result in results:  # noqa: UP028
                        yield result
                finally:
                    # Cancelling makes joblib print warnings, so let the few tasks under way finish.
                    turn.clear()
                    with suppress(Exception):
                        list(results)


@contextmanager
def open_workers(
    jobs: int = 1, cluster: str | None = None, prepare: Callable[[], None] | None = None
) -> Iterator[Workers]:
    """The workers of the Dask scheduler at `cluster`, or else `jobs` processes, which first call `prepare`.

    They also run any `joblib.Parallel` inside the block.
    """
    if cluster is not None:
        with _on_cluster(cluster) as workers:
            yield workers
    elif jobs > 1:
        with _in_processes(jobs, prepare) as workers:
            yield workers
    else:
        yield Workers()


@contextmanager
def _in_processes(jobs: int, prepare: Callable[[], None] | None) -> Iterator[Workers]:
    from joblib import parallel_config
    from joblib.externals.loky.process_executor import TerminatedWorkerError

    def send(model: "Model") -> Path:
        with tempfile.NamedTemporaryFile(dir=folder, delete=False) as file:
            pickle.dump(model, file, pickle.HIGHEST_PROTOCOL)
        return Path(file.name)

    with (
        temporary_folder() as folder,
        parallel_config("loky", n_jobs=jobs, initializer=_start, initargs=(prepare,)),
    ):
        try:
            yield Workers(jobs, send)
        except TerminatedWorkerError:
            raise FstsluError("a worker process was killed; if memory ran out, try fewer jobs") from None


@contextmanager
def _on_cluster(address: str) -> Iterator[Workers]:
    try:
        import distributed
    except ImportError:
        raise FstsluError("a Dask cluster needs the dask extra: pip install 'fstslu[dask]'") from None
    from concurrent.futures import CancelledError

    from joblib import effective_n_jobs, parallel_config

    if not address.strip():
        raise FstsluError("the Dask scheduler's address is empty")
    with ExitStack() as stack:
        try:
            client = stack.enter_context(distributed.Client(address, set_as_default=False))
            stack.enter_context(parallel_config("dask", n_jobs=-1, client=client))
            count = effective_n_jobs(-1)
        except (OSError, ValueError, RuntimeError) as error:
            raise InputError(address, f"cannot use the Dask cluster: {_first_line(error)}") from None
        try:
            yield Workers(count, partial(client.scatter, broadcast=True, hash=False))
        except (distributed.KilledWorker, distributed.comm.CommClosedError, CancelledError) as error:
            raise InputError(address, f"the Dask cluster failed: {_first_line(error)}") from None


def _first_line(error: BaseException) -> str:
    return str(error).partition("\n")[0] or type(error).__name__


def _start(prepare: Callable[[], None] | None) -> None:
    # Ctrl-C reaches every process of a terminal, and the main one stops the others.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    if prepare:
        prepare()


def _run(function: "Callable[[Model, Item], Result]", item: Item, handle: "Path | Model") -> Result:
    """Dask has already put the model in its handle's place."""
    return function(_received(handle) if isinstance(handle, Path) else handle, item)


@cache
def _received(path: Path) -> "Model":
    model = pickle.loads(path.read_bytes())
    gc.freeze()  # joblib's workers collect garbage every second, and would search all of Numba.
    return model

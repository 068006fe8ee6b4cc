"""The one place where work fans out over recordings, and where a progress bar can watch it."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any, TypeVar

from joblib import Parallel, delayed, effective_n_jobs

Item = TypeVar("Item")
Result = TypeVar("Result")
Watcher = Callable[[Iterable[Any], int, str], Iterable[Any]]

_watcher: ContextVar[Watcher | None] = ContextVar("watcher", default=None)


@contextmanager
def watching(watcher: Watcher | None) -> Iterator[None]:
    """Pass results through ``watcher(results, total, description)`` as they arrive."""
    token = _watcher.set(watcher)
    try:
        yield
    finally:
        _watcher.reset(token)


def parallel_map(
    function: Callable[[Item], Result], items: Sequence[Item], n_jobs: int | None, description: str
) -> list[Result]:
    """Apply ``function`` to each item, in order, on threads or on joblib's active backend."""
    watcher = _watcher.get()
    with watching(None):  # Only the outermost loop is worth a bar.
        results: Iterable[Result] = map(function, items)
        if len(items) > 1 and n_jobs != 1 and effective_n_jobs(n_jobs) > 1:
            parallel = Parallel(n_jobs, prefer="threads", return_as="generator")
            results = parallel(delayed(function)(item) for item in items)
        return list(watcher(results, len(items), description) if watcher else results)

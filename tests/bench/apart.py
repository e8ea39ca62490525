"""Contenders that need a process of their own, since their libraries read the environment as they load."""

import multiprocessing
import os
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from unittest import mock

from race import Entrant, SelfTimed

_kept = {}


def _keep(name: str, make: Callable, arguments: tuple) -> None:
    _kept[name] = make(*arguments)


def _call(name: str, arguments: tuple) -> SelfTimed:
    start = time.perf_counter()
    answer = _kept[name](*arguments)
    return SelfTimed(time.perf_counter() - start, answer)


class Apart:
    """A process that keeps functions by name, and times their calls itself."""

    def __init__(self, environment: dict[str, str]):
        self.pool = ProcessPoolExecutor(1, multiprocessing.get_context("spawn"))
        with mock.patch.dict(os.environ, environment):
            self.pid = self.pool.submit(os.getpid).result()

    def keep(self, name: str, make: Callable, *arguments) -> None:
        self.pool.submit(_keep, name, make, arguments).result()

    def call(self, name: str, *arguments) -> SelfTimed:
        return self.pool.submit(_call, name, arguments).result()

    def entrant(self, title: str, check: Callable, name: str, *arguments, repeats: int = 1) -> Entrant:
        return Entrant(title, lambda: self.call(name, *arguments), check, repeats=repeats, pid=self.pid)

"""Lets `kill`, a job scheduler or a closed terminal stop a command as Ctrl-C does: tidily."""

import os
import signal
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager


class Terminated(KeyboardInterrupt):
    def __init__(self, number: int) -> None:
        super().__init__()
        self.number = number


@contextmanager
def termination_as_interrupt() -> Iterator[None]:
    """A signal that is handled or ignored already, as under `nohup`, is left so."""
    process = os.getpid()

    def stop(number: int, _: object) -> None:
        if os.getpid() == process:
            raise Terminated(number)
        signal.signal(number, signal.SIG_DFL)  # a forked worker must not clear its parent's files
        signal.raise_signal(number)

    with ExitStack() as stack:
        if threading.current_thread() is threading.main_thread():
            for number in (signal.SIGTERM, signal.SIGHUP):
                if signal.getsignal(number) == signal.SIG_DFL:
                    stack.callback(signal.signal, number, signal.signal(number, stop))
        yield

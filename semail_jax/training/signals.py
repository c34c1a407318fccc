"""Lets a run save before SIGTERM or Ctrl-C ends it."""

import contextlib
import logging
import signal
import sys
import threading
from collections.abc import Callable, Iterator

from semail_jax.training import devices

STOPS = (signal.SIGINT, signal.SIGTERM)

logger = logging.getLogger(__name__)


@contextlib.contextmanager
def stop_deferred(save: Callable[[], object]) -> Iterator[None]:
    """A first signal, to any host, takes effect on all of them after the block and `save`."""
    received = 0
    may_handle = threading.current_thread() is threading.main_thread()
    handlers = {number: signal.getsignal(number) for number in STOPS if may_handle}
    # None is a handler set outside Python, which could not be put back.
    handlers = {n: own for n, own in handlers.items() if own not in (signal.SIG_IGN, None)}

    def put_back() -> None:
        for number, handler in handlers.items():
            signal.signal(number, handler)

    def defer(number: int, _: object) -> None:
        nonlocal received
        received = number
        put_back()
        logger.warning("\nStopping once this cycle is saved. Signal again to stop without it.")

    for number in handlers:
        signal.signal(number, defer)
    try:
        yield
    finally:
        put_back()
    if stop := int(devices.from_each_host(received).max()):
        save()
        if handlers.get(signal.Signals(stop)) is signal.SIG_DFL:
            # The signal itself would end the process before TensorBoard's last values are written.
            logger.warning("Saved, and stopped by a signal.")
            sys.exit(128 + stop)
        signal.raise_signal(stop)

"""Helpers for the event loop: running work that may block, and running coroutines together."""

import asyncio
import threading
from collections.abc import Callable, Coroutine
from concurrent.futures import Future
from typing import Any, TypeVar

from veingate.errors import Busy

Result = TypeVar("Result")
NO_THREAD = "The daemon has no room for another command just now. Try again."


async def in_thread(work: Callable[[], Result]) -> Result:
    """Runs the work in a thread that ends with it.

    A pool would not do. A stalled disk could take all of its threads, and then hold up the exit.
    """
    future: Future[Result] = Future()
    try:
        threading.Thread(target=fulfil, args=(future, work), daemon=True).start()
    except RuntimeError:
        raise Busy(NO_THREAD) from None
    return await asyncio.wrap_future(future)


def fulfil(future: Future[Result], work: Callable[[], Result]) -> None:
    """Does the work, unless the future was cancelled first, and gives the future its outcome."""
    if future.set_running_or_notify_cancel():
        try:
            future.set_result(work())
        except Exception as error:
            future.set_exception(error)


async def run_together(*coroutines: Coroutine[Any, Any, object]) -> None:
    """When one of them fails, the others are cancelled, and its error is raised as it is.

    Before Python 3.13, a `TaskGroup` loses a cancellation that comes together with a failure.
    """
    tasks = [asyncio.create_task(coroutine) for coroutine in coroutines]
    try:
        done, _ = await asyncio.wait(tasks, return_when=asyncio.FIRST_EXCEPTION)
        for task in done:
            task.result()
    finally:
        for task in tasks:
            task.cancel()
        await asyncio.wait(tasks)

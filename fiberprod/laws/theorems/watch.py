"""Notes every error that is raised while a law runs, whether or not something catches it.

An error on abstract values need not be one on numbers: `mpq(c)` raises a `TypeError` only on an
abstract c. So what a law does after catching one says nothing of what it does on numbers. Such
errors often come from C, where no method of ours runs, and only a trace function sees them all.
"""

import os
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from types import FrameType
from typing import Any

from fiberprod.errors import InconsistentError, ZeroMassError

# Two end a loop. The two refusals follow from an equation, which the run has proved or supposed.
_AS_ON_NUMBERS = StopIteration, GeneratorExit, InconsistentError, ZeroMassError
# The prover goes on after no error, and attrs catches only a miss in a cached property.
_HARMLESS = os.path.dirname(__file__) + os.sep, "<attrs generated getattr"


class Watch:
    """A trace function and its context. That of a debugger or of coverage still gets its events.

    Afterwards `caught` has the errors that did not get out. If it `is_blind`, there may be more.
    """

    def __init__(self) -> None:
        self.caught: list[BaseException] = []
        self.is_blind = False
        self.outer = sys.gettrace()
        self._import: FrameType | None = None  # Imports catch errors, but see no abstract value.

    def __enter__(self) -> None:
        sys.settrace(self)

    def __exit__(self, kind: object, error: BaseException | None, trace: object) -> None:
        self.is_blind |= sys.gettrace() is not self
        sys.settrace(self.outer)
        self.caught = [x for x in self.caught if x is not error]

    def __call__(self, frame: FrameType, event: Any, value: Any) -> Any:
        outer = None
        if self.outer is not None:
            outer = self.outer(frame, event, value)
            sys.settrace(self)  # Coverage puts itself back at each call.
        file = frame.f_code.co_filename
        if self._import or file.startswith(_HARMLESS):
            return outer
        if file == "<frozen importlib._bootstrap>":
            self._import = frame
        self.is_blind |= frame.f_globals.get("__name__") == "threading"
        frame.f_trace_lines = outer is not None
        return partial(self._within, outer)

    def _within(self, outer: Callable[..., Any] | None, frame: FrameType, *event: Any) -> None:
        if outer is not None:
            outer(frame, *event)
        match event:
            case "return", _ if frame is self._import:
                self._import = None
            case "exception", (_, error, trace) if not self._import:
                if not isinstance(error, _AS_ON_NUMBERS):
                    self.caught.append(error.with_traceback(trace))


@contextmanager
def unwatched() -> Iterator[None]:
    """For long work that runs no code of the law's, since tracing halves the speed."""
    tracer = sys.gettrace()
    sys.settrace(tracer.outer if isinstance(tracer, Watch) else tracer)
    try:
        yield
    finally:
        sys.settrace(tracer)

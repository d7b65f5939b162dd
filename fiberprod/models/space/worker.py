"""z3 in a process of its own. It looks at the clock too seldom to be stopped in any other way.

This file is also that process's script, so it imports nothing from the package. A question and its
answer are each one line of JSON.
"""

import atexit
import json
import os
import signal
import subprocess
import sys
import threading
from contextlib import suppress
from typing import Any

GRACE_SECONDS = 0.5  # For z3 to give up by itself, which saves starting it again.


class Worker:
    """A process that starts with the first question, and again after it had to be stopped."""

    lock: threading.Lock
    _process: subprocess.Popen[bytes] | None

    def __init__(self) -> None:
        self._forget()
        atexit.register(self._stop)
        if sys.platform != "win32":
            os.register_at_fork(after_in_child=self._forget)

    def ask(self, script: str, symbols: list[str], is_linear: bool, seconds: float) -> Any:
        """The answer of `_answer`. The caller holds `lock`."""
        if self._process is None or self._process.poll() is not None:
            self._stop()
            self._process = subprocess.Popen(
                [sys.executable, "-P", __file__],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                env=os.environ | {"PYTHONPATH": os.pathsep.join(map(str, sys.path))},
            )
        questions, answers = self._process.stdin, self._process.stdout
        assert questions is not None
        assert answers is not None
        alarm, line = threading.Timer(seconds + GRACE_SECONDS, self._process.kill), b""
        try:
            alarm.start()
            with suppress(OSError):  # The process was stopped before it had read everything.
                questions.write(json.dumps([script, symbols, is_linear, seconds]).encode() + b"\n")
                questions.flush()
                line = answers.readline()
        finally:
            alarm.cancel()
            if not (is_answered := line.endswith(b"\n")):
                self._stop()
        return json.loads(line) if is_answered else "its process ended"

    def _forget(self) -> None:
        """A forked copy of the program must not read the answers that its parent waits for."""
        self.lock = threading.Lock()
        self._process = None

    def _stop(self) -> None:
        if (process := self._process) is not None:
            self._process = None
            with suppress(OSError), process:
                process.kill()


def _answer(script: str, symbols: list[str], is_linear: bool, seconds: float) -> Any:
    """None if the SMT-LIB script has no solution, a value for each symbol, or why z3 gave up.

    A value is the text of a rational, or a polynomial's coefficients and the place of its root.
    """
    import z3

    solver = z3.SolverFor("QF_LRA") if is_linear else z3.Tactic("qfnra-nlsat").solver()
    solver.from_string(script)
    solver.set(timeout=int(seconds * 1000) + 1)
    if (outcome := solver.check()) != z3.sat:
        return None if outcome == z3.unsat else solver.reason_unknown()
    model = solver.model()
    values = [model.eval(z3.Real(symbol), model_completion=True) for symbol in symbols]
    return [
        x.as_string()
        if z3.is_rational_value(x)
        else [[c.as_string() for c in x.poly()], x.index() - 1]
        for x in values
    ]


if __name__ == "__main__":
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is for the program that asks.
    for question in sys.stdin:
        print(json.dumps(_answer(*json.loads(question))), flush=True)

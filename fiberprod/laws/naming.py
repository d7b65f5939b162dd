"""A witness calls each input what the law itself calls it."""

import dis
import inspect
from collections.abc import Collection, Sequence
from types import FrameType
from typing import Any


def frame_of(statement: object) -> FrameType | None:
    """The running call of a function. Its variables can still be read after it has returned."""
    code, frame = getattr(statement, "__code__", None), inspect.currentframe()
    while frame is not None and frame.f_code is not code:
        frame = frame.f_back
    return frame


def own_names(
    frame: FrameType | None, inputs: Sequence[tuple[str, Any]], reserved: Collection[str]
) -> tuple[str, ...]:
    """For each input, a variable of the call that holds it, or else the name that it came with."""
    variables = _assigned(frame) if frame else {}
    taken = {*reserved, *variables}
    names = []
    for default, value in inputs:
        name = next((x for x, held in variables.items() if held is value), None)
        variables.pop(name, None)
        if name is None or name in reserved:
            name = default
            while name in taken:
                name += "_"
        taken.add(name)
        names.append(name)
    return tuple(names)


def _assigned(frame: FrameType) -> dict[Any, Any]:
    """The variables that the function itself sets, in the order in which it first does."""
    held = frame.f_locals
    steps = dis.get_instructions(frame.f_code)
    stored = (
        step.argval for step in steps if step.opname.startswith(("STORE_FAST", "STORE_DEREF"))
    )
    # Newer Pythons join two steps into one, which then has a pair of names.
    names = (name for x in stored for name in ([x] if isinstance(x, str) else x))
    return {name: held[name] for name in names if name in held and name != "_"}

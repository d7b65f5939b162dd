"""A parameter is its name, so wherever a name is asked for, the bare parameter will do."""

from collections import Counter
from collections.abc import Iterable, Mapping
from typing import Any

from fiberprod.errors import InputTypeError, InputValueError
from fiberprod.scalars.field import Scalar
from fiberprod.scalars.gate import scalar
from fiberprod.scalars.symbolic.arithmetic import Arithmetic
from fiberprod.scalars.symbolic.polynomial import checked_name
from fiberprod.text import brief, require


def name_of(parameter: Any) -> str:
    """The name that a string or a bare parameter stands for."""
    return (isinstance(parameter, Arithmetic) and parameter._name) or checked_name(parameter)


def parameter_names(names: str | Iterable[Any]) -> tuple[str, ...]:
    """Distinct names, from one string that lists them, or from names and bare parameters."""
    require(names, Iterable, "A list of parameters")
    listed = names.replace(",", " ").split() if isinstance(names, str) else names
    found = tuple(map(name_of, listed))
    if len(set(found)) < len(found):
        ((twice, _),) = Counter(found).most_common(1)
        raise InputValueError(f"The parameter {brief(twice)} occurs twice; list each once.")
    return found


def by_name(role: str, values: Mapping[Any, Any] | None, /, **named: Any) -> dict[str, Any]:
    """The values under their parameters' names. A keyword overrides a key."""
    if values is None and named:
        return named
    require(values, Mapping, role)
    assert values is not None
    return dict(zip(parameter_names(values.keys()), values.values(), strict=True)) | named


def renaming(names: Mapping[Any, Any]) -> dict[str, str]:
    """The new name of each parameter."""
    return {old: name_of(new) for old, new in by_name("A renaming", names).items()}


def coordinate(point: Mapping[str, Any], name: str) -> Scalar:
    """One value of a point, through the gate."""
    try:
        return scalar(point[name])
    except (InputTypeError, InputValueError) as error:
        raise type(error)(f"At {brief(name)}: {error}") from None

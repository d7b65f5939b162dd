"""Labels and containers as JSON, each with its type.

Strings, bools, None and small ints stand for themselves, and an array is a tuple. Anything else is
an object with one key, which names its type.
"""

import datetime as dt
from collections.abc import Callable
from decimal import Decimal
from importlib import import_module
from typing import Any, NamedTuple, TypeAlias
from uuid import UUID
from zoneinfo import ZoneInfo

import numpy as np

from fiberprod.errors import InputTypeError, TooLargeError
from fiberprod.rationals import mpq, mpz
from fiberprod.scalars.gate import rational
from fiberprod.sets.labels import clean
from fiberprod.text import brief

Json: TypeAlias = Any

MAX_DEPTH = 100
_SAFE = 2**53  # Other programs read larger JSON numbers as floats.
_ATOMS = {str, bool, int, type(None)}


class Raw(NamedTuple):
    """JSON that a value wrote for itself."""

    json: Json


class _Tag(NamedTuple):
    name: str
    parts: Callable[[Any], tuple[Any, ...]]
    build: Callable[..., Any]


def _clock(value: dt.time | dt.datetime) -> tuple[Any, ...]:
    zone = value.tzinfo
    if isinstance(zone, ZoneInfo) and zone.key is not None:
        return value.replace(tzinfo=None).isoformat(), value.fold, zone.key
    if type(zone).__module__.startswith("pytz") and (name := getattr(zone, "zone", None)):
        return value.isoformat(), value.fold, name, "pytz"
    if zone is None or isinstance(zone, ZoneInfo) or zone.utcoffset(None) is not None:
        return value.isoformat(), value.fold, None
    raise InputTypeError(f"The time zone of {brief(value)} cannot be saved; use zoneinfo.")


def _timed(kind: Any) -> Callable[..., Any]:
    def build(text: str, fold: int, zone: str | None, library: str = "zoneinfo") -> Any:
        value = kind.fromisoformat(text).replace(fold=fold)
        return value if zone is None else _ZONED[library](value, zone)

    return build


def _in_pytz(value: Any, name: str) -> Any:
    """pytz has a tzinfo for each offset of a zone, which tells the two ends of a fold apart."""
    pytz = import_module("pytz")
    try:
        zone = pytz.timezone(name)
    except pytz.UnknownTimeZoneError:
        raise ImportError(f"No time zone found with key {name}", name="pytz") from None
    as_written = value.replace(tzinfo=zone)
    return as_written if as_written.utcoffset() == value.utcoffset() else value.astimezone(zone)


_ZONED: dict[str, Callable[[Any, str], Any]] = {
    "zoneinfo": lambda value, name: value.replace(tzinfo=ZoneInfo(name)),
    "pytz": _in_pytz,
}


def _ticks(value: Any) -> tuple[Any, ...]:
    return int(value.astype(np.int64)), "{1}{0}".format(*np.datetime_data(value.dtype))


def _from_pandas(name: str) -> Callable[..., Any]:
    return lambda *parts: getattr(import_module("pandas"), name)(*parts)


def _stamp(value: Any) -> tuple[Any, ...]:
    return value.asm8, None if value.tz is None else value.to_pydatetime(warn=False)


def _timestamp(instant: np.datetime64, zoned: dt.datetime | None) -> Any:
    stamp = _from_pandas("Timestamp")(instant)
    return stamp if zoned is None else stamp.tz_localize("UTC").tz_convert(zoned.tzinfo)


_TAGS: dict[Any, _Tag] = {
    int: _Tag("int", lambda n: (str(mpz(n)),), lambda text: int(mpz(text, 10))),
    mpz: _Tag("mpz", lambda n: (str(n),), lambda text: mpz(text, 10)),
    mpq: _Tag("mpq", lambda q: (str(q),), rational),
    float: _Tag("float", lambda x: (repr(x),), float),
    complex: _Tag("complex", lambda z: (z.real, z.imag), complex),
    Decimal: _Tag("decimal", lambda x: (str(x),), Decimal),
    bytes: _Tag("bytes", lambda b: (b.hex(),), bytes.fromhex),
    UUID: _Tag("uuid", lambda u: (str(u),), UUID),
    dt.date: _Tag("date", lambda day: (day.isoformat(),), dt.date.fromisoformat),
    dt.time: _Tag("time", _clock, _timed(dt.time)),
    dt.datetime: _Tag("datetime", _clock, _timed(dt.datetime)),
    dt.timedelta: _Tag("timedelta", lambda d: (d.days, d.seconds, d.microseconds), dt.timedelta),
    np.datetime64: _Tag("datetime64", _ticks, np.datetime64),
    np.timedelta64: _Tag("timedelta64", _ticks, np.timedelta64),
    frozenset: _Tag("frozenset", clean, lambda *items: frozenset(items)),
    set: _Tag("set", clean, lambda *items: set(items)),
    list: _Tag("list", tuple, lambda *items: list(items)),
    dict: _Tag("dict", lambda mapping: tuple(mapping.items()), lambda *items: dict(items)),
    # These go by name, so that pandas is imported only for a file that needs it.
    "Interval": _Tag("interval", lambda i: (i.left, i.right, i.closed), _from_pandas("Interval")),
    "Period": _Tag("period", lambda p: (str(p), p.freqstr), _from_pandas("Period")),
    "Timedelta": _Tag("pandas_timedelta", lambda d: (d.asm8,), _from_pandas("Timedelta")),
    "Timestamp": _Tag("timestamp", _stamp, _timestamp),
}
_BUILDERS = {tag.name: tag.build for tag in _TAGS.values()}


def encode(value: Any, refer: Callable[[Any], Json], depth: int = 0) -> Json:
    """`refer` stands in for any value of a type that is not plain."""
    _check_depth(depth)
    kind = type(value)
    if kind in _ATOMS and (kind is not int or -_SAFE <= value <= _SAFE):
        return value
    if kind is tuple:
        kinds = set(map(type, value))
        if kinds <= {str} or (kinds == {int} and -_SAFE <= min(value) <= max(value) <= _SAFE):
            return value
        return [encode(item, refer, depth + 1) for item in value]
    if kind is Raw:
        return {"data": value.json}
    if isinstance(value, np.generic) and kind not in _TAGS and type(value.item()) is not kind:
        return encode(value.item(), refer, depth + 1)
    tag = _TAGS.get(kind.__name__ if kind.__module__.split(".")[0] == "pandas" else kind)
    return refer(value) if tag is None else {tag.name: encode(tag.parts(value), refer, depth)}


def decode(json: Json, objects: list[Any], depth: int = 0) -> Any:
    """The inverse of `encode`. Malformed input raises a built-in error."""
    _check_depth(depth)
    if isinstance(json, list):
        if set(map(type, json)) <= _ATOMS:
            return tuple(json)
        return tuple([decode(item, objects, depth + 1) for item in json])
    if not isinstance(json, dict):
        return json
    ((name, content),) = json.items()
    if name == "data":
        return content
    if name == "ref":
        return objects[range(len(objects)).index(content)]
    return _BUILDERS[name](*decode(list(content), objects, depth))


def _check_depth(depth: int) -> None:
    if depth > MAX_DEPTH:
        raise TooLargeError(f"A label or container is nested over {MAX_DEPTH} deep; flatten it.")

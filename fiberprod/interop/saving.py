"""Values as versioned JSON files. The format is described in docs/saving.md.

A file is a flat list of records, each of which refers only to earlier ones. So a shared set is
written once, and no depth of construction nests the JSON.
"""

import hashlib
import json
import os
from pathlib import Path
from typing import Any
from zoneinfo import ZoneInfoNotFoundError

from fiberprod.errors import InputTypeError, InputValueError, TooLargeError
from fiberprod.interop import plain
from fiberprod.interop.files import checked_path, write
from fiberprod.interop.plain import Json
from fiberprod.interop.records import RECORDS, migrated
from fiberprod.models.model import Model
from fiberprod.scalars.integers import any_digits
from fiberprod.text import brief, clip, count

VERSION = 2
MAX_BYTES = 500_000_000

_NAMES = {record.kind: name for name, record in RECORDS.items()}
_MALFORMED = ArithmeticError, AttributeError, LookupError, OSError, TypeError, ValueError


def save(value: Any, path: str | os.PathLike[str]) -> None:
    """Writes a value, or a tuple, list or dict of values, to a file that `load` reads back whole.

    If it fails, an old file at that path stays as it was.

    >>> path = getfixture("tmp_path") / "coin.json"
    >>> fp.save(fp.Dist({"H": "1/3", "T": "2/3"}), path)
    >>> fp.load(path)
    Dist({'H': '1/3', 'T': '2/3'})
    """
    target, body = checked_path(path), _flatten(value)
    text = _dump({"format": "fiberprod", "version": VERSION, "sha256": _digest(body), **body})
    _check_size(len(text) + 1)
    write(target, text + "\n")


def load(path: str | os.PathLike[str]) -> Any:
    """Reads what `save` wrote. It runs no code from the file, and refuses a damaged one.

    >>> path = getfixture("tmp_path") / "cut.json"
    >>> _ = path.write_text('{"format": "fiberprod", "vers')
    >>> fp.load(path)
    Traceback (most recent call last):
    fiberprod.errors.InputValueError: ... is damaged: it is not JSON ...
    """
    source = checked_path(path)
    _check_size(source.stat().st_size)
    document = _parse(source)
    objects: list[Any] = []
    try:
        for record in document["objects"]:
            fields = {
                name: plain.decode(x, objects) for name, x in record.items() if name != "type"
            }
            fields = migrated(record["type"], fields, document["version"])
            with any_digits():
                objects.append(RECORDS[record["type"]].build(**fields))
        return plain.decode(document["value"], objects)
    except TooLargeError:
        raise
    except (ImportError, ZoneInfoNotFoundError) as error:
        package = error.name if isinstance(error, ImportError) else "tzdata"
        raise InputValueError(
            f"{source} has a label that needs more than is installed here "
            f"({clip(str(error), 300)}); install or upgrade the package {package}."
        ) from None
    except _MALFORMED as error:
        raise _damaged(source, f"record {len(objects)} is not valid", error) from None


def _flatten(value: Any) -> dict[str, Json]:
    objects: list[Json] = []
    references: dict[int, tuple[Any, Json]] = {}  # By id; holding the value keeps its id in use.
    todo: list[tuple[Any, Json]] = []

    def refer(part: Any) -> Json:
        part = part._history if isinstance(part, Model) else part
        todo.append((part, None))
        return references.setdefault(id(part), (part, {}))[1]

    root = plain.encode(value, refer)
    while todo:
        part, record = todo.pop()
        reference = references[id(part)][1]
        if record is not None:
            reference["ref"] = len(objects)
            objects.append(record)
        elif not reference:
            record = {"type": _name(part)}
            todo.append((part, record))  # It is written after all that it refers to.
            for name, field in RECORDS[record["type"]].fields(part).items():
                record[name] = plain.encode(field, refer)
    return {"objects": objects, "value": root}


def _name(value: Any) -> str:
    for kind in type(value).__mro__:
        if kind in _NAMES:
            return _NAMES[kind]
    raise InputTypeError(
        f"{brief(value)}, of type {type(value).__name__}, cannot be saved; use str, int, mpq, "
        "dates or plain tuples as labels, and save the parts of an arrow or a verdict."
    )


def _parse(source: Path) -> Json:
    try:
        document = json.loads(source.read_bytes(), parse_float=int, parse_constant=int)
        if not isinstance(document, dict) or document.get("format") != "fiberprod":
            raise InputTypeError(f"{source} was not written by `save`; choose another file.")
        digest = _digest({name: document.get(name) for name in ("objects", "value")})
    except RecursionError:
        raise TooLargeError(f"{source} is nested too deeply to have come from `save`.") from None
    except ValueError as error:
        raise _damaged(source, "it is not JSON with whole numbers", error) from None
    if type(document.get("version")) is not int:
        raise _damaged(source, "its version is not a whole number")
    if not 1 <= document["version"] <= VERSION:
        raise InputValueError(
            f"{source} is in version {brief(document['version'])} of the format, and this "
            f"release reads up to {VERSION}; upgrade fiberprod."
        )
    if document.get("sha256") != digest:
        raise _damaged(source, "its contents do not match its checksum")
    return document


def _dump(document: Json, *, sort_keys: bool = False) -> str:
    return json.dumps(document, separators=(",", ":"), sort_keys=sort_keys, check_circular=False)


def _digest(body: Json) -> str:
    return hashlib.sha256(_dump(body, sort_keys=True).encode("ascii")).hexdigest()


def _damaged(source: Path, how: str, cause: Exception | None = None) -> InputValueError:
    detail = "" if cause is None else f" ({clip(str(cause), 300)})"
    return InputValueError(f"{source} is damaged: {how}{detail}. Restore it, or save it again.")


def _check_size(size: int) -> None:
    if size > MAX_BYTES:
        raise TooLargeError(
            f"A file of {count(size)} bytes is past the limit of {count(MAX_BYTES)}; "
            "save the parts in files of their own."
        )

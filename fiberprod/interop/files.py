"""Paths, and files that are replaced whole."""

import os
import secrets
import shutil
from pathlib import Path

from fiberprod.errors import InputTypeError
from fiberprod.text import brief


def checked_path(path: str | os.PathLike[str]) -> Path:
    if not isinstance(path, str | os.PathLike):
        raise InputTypeError(f"Expected the path of a file, not {brief(path)}.")
    return Path(path)


def write(target: Path, text: str) -> None:
    """The new file takes the old one's place only once it is whole."""
    if target.exists() and not target.is_file():  # A pipe or a device must stay what it is.
        target.write_text(text, "ascii")
        return
    target = target.resolve()
    draft = target.with_name(f".{secrets.token_hex(8)}.tmp")
    try:
        with draft.open("x", encoding="ascii") as file:
            if target.exists():
                target.open("a").close()  # Replacing it would ignore that it is read-only.
                shutil.copymode(target, draft)
            file.write(text)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)

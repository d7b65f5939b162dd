"""What the wheel gives to a program outside the checkout."""

import importlib.metadata
import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import fiberprod as fp

ROOT = Path(__file__).parents[1]
PYRIGHT = {
    "typeCheckingMode": "standard",
    "enableTypeIgnoreComments": True,
    "reportUnnecessaryTypeIgnoreComment": "error",
    "reportUnusedExpression": False,
}


def python(*arguments, cwd, **variables):
    done = subprocess.run(
        [sys.executable, *arguments],
        cwd=cwd,
        env=os.environ | variables,
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def test_both_type_checkers_know_numbers_options_and_arrows(tmp_path):
    site, home = tmp_path / "site", tmp_path / "home"
    python("-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path, cwd=ROOT)
    shutil.unpack_archive(next(tmp_path.glob("*.whl")), site, "zip")
    home.mkdir()
    shutil.copy(ROOT / "tests" / "typed_program.py", home)
    (home / "pyrightconfig.json").write_text(json.dumps(PYRIGHT))
    outside = {"cwd": home, "PYTHONPATH": str(site)}
    assert str(site) in python("-c", "import fiberprod as fp; fp.Dist; print(fp)", **outside)
    python("-m", "mypy", "--strict", "typed_program.py", **outside)
    python("-m", "basedpyright", "--pythonpath", sys.executable, "typed_program.py", **outside)


def test_the_version_is_that_of_the_distribution():
    assert fp.__version__ == importlib.metadata.version("fiberprod")


@pytest.mark.parametrize(
    ("package", "use"),
    [
        ("matplotlib", "import fiberprod.interop.plots"),
        ("sympy", "fp.parameters('t')[0].to_sympy()"),
        ("xarray", "f.to_xarray()"),
        ("pandas", "f.to_frame()"),
        ("polars", "f.to_frame('polars')"),
    ],
)
def test_a_missing_package_is_named(package, use, monkeypatch):
    for name in "fiberprod.interop.plots", "fiberprod.scalars.symbolic.sympy_bridge":
        monkeypatch.delitem(sys.modules, name, raising=False)
    monkeypatch.setitem(sys.modules, package, None)
    with pytest.raises(fp.FiberprodError, match=f"pip install {package}") as caught:
        exec(use, {"fp": fp, "f": fp.Dist.uniform(fp.Grid({"x": "ab"}))})
    assert isinstance(caught.value, ImportError)

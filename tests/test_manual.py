"""The manual names only what exists, its links resolve, and every public name has a docstring."""

import inspect
import pkgutil
import re
from functools import cached_property
from importlib import import_module
from pathlib import Path
from urllib.parse import unquote

import pytest

import fiberprod as fp
from fiberprod import laws

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]


def read(path):
    return (ROOT / path).read_text("utf-8")


def prose(page):
    return re.sub(r"^```.*?^```", "", read(page), flags=re.S | re.M)


def rows_of_the_map():
    """Each row's first cell, its functions, and its tests and laws."""
    for table in re.findall(r"(?:^\|.*\n)+", read("docs/papers.md"), re.M):
        header, _, *rows = (line.strip("| ").split(" | ") for line in table.splitlines())
        if "function" in header:
            at = header.index("function")
            for row in rows:
                yield row[0], *(re.findall(r"`(.+?)`", cell) for cell in row[at : at + 2])


MAP = list(rows_of_the_map())
TESTS = {
    name
    for path in (ROOT / "tests").rglob("test_*.py")
    for name in re.findall(r"^def (test_\w+)", read(path), re.M)
}


def test_the_map_has_every_numbered_item():
    found = (re.match(r"(?!Section)[A-Z][a-z]+ (\d+)", item) for item, _, _ in MAP)
    assert {int(match[1]) for match in found if match} == set(range(1, 43))


@pytest.mark.parametrize(("item", "functions", "checks"), MAP, ids=[row[0] for row in MAP])
def test_what_the_map_names_exists(item, functions, checks):
    assert functions
    assert checks
    for name in functions:
        pkgutil.resolve_name("fiberprod." + name.removeprefix("fp."))
    for check in checks:
        suite, _, name = check.rpartition("/")
        assert name in ({law.name for law in laws.suites[suite]} if suite else TESTS), check


def test_the_page_of_limits_names_every_limit():
    named = set(re.findall(r"`([a-z_.]+\.[A-Z_]+)` \|", read("docs/limits.md")))
    for name in named:
        pkgutil.resolve_name(f"fiberprod.{name}")
    package = ROOT / "fiberprod"
    defined = {
        ".".join([*path.relative_to(package).with_suffix("").parts, constant])
        for path in package.rglob("*.py")
        for constant in re.findall(r"^(MAX_\w+) =", read(path), re.M)
    }
    assert defined - named == set()


def anchors(page):
    """The anchors that GitHub gives to a page's headings."""
    headings = re.findall(r"^#+ (.*)", prose(page), re.M)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def resolves(page, link):
    path, _, anchor = unquote(link).partition("#")
    target = page.parent / path if path else page
    return target.exists() and (not anchor or anchor in anchors(target))


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.relative_to(ROOT).as_posix())
def test_relative_links_resolve(page):
    links = re.findall(r"\]\((?!\w+:)([^)\s]+)\)", re.sub(r"`[^`]*`", "", prose(page)))
    assert [link for link in links if not resolves(page, link)] == []


def test_a_broken_link_is_noticed():
    page = ROOT / "docs" / "papers.md"
    links = "sets.md#maps", "#departures", "sets.md#departures", "absent.md"
    assert [resolves(page, link) for link in links] == [True, True, False, False]


SUBMODULES = re.search(r"fiberprod\.\{(.*)\}", read("docs/reference.md"))[1].split(",")
PUBLIC_MODULES = [fp, *(import_module(f"fiberprod.{name}") for name in SUBMODULES)]


def public_names(module):
    own = (x for x, v in vars(module).items() if getattr(v, "__module__", "") == module.__name__)
    return getattr(module, "__all__", None) or [name for name in own if not name.startswith("_")]


def public_values(module):
    """The module, its functions, laws and classes, and their methods and properties, by name."""
    yield module.__name__, module
    for name in public_names(module):
        value = getattr(module, name)
        if isinstance(value, laws.Law):
            yield name, value.statement
        elif inspect.isroutine(value) or inspect.isclass(value):
            yield name, value
        for owner in value.__mro__ if inspect.isclass(value) else []:
            if owner.__module__.startswith("fiberprod"):
                yield from (
                    (f"{name}.{attribute}", getattr(value, attribute))
                    for attribute, member in vars(owner).items()
                    if not attribute.startswith("_")
                    and (
                        inspect.isroutine(member) or isinstance(member, property | cached_property)
                    )
                )


@pytest.mark.parametrize("module", PUBLIC_MODULES, ids=lambda module: module.__name__)
def test_every_public_name_has_a_docstring(module):
    def docstring(value):  # A method may inherit one, but a class may not.
        return value.__doc__ if inspect.isclass(value) else inspect.getdoc(value)

    assert sorted({name for name, value in public_values(module) if not docstring(value)}) == []


def test_the_reference_covers_every_exported_name():
    covered = {name for module in PUBLIC_MODULES for name in public_names(module)}
    for found in pkgutil.walk_packages(fp.__path__, "fiberprod."):
        if found.ispkg and found.name.count(".") == 1:
            assert set(getattr(import_module(found.name), "__all__", [])) <= covered

"""BIF files: the format's variants, each error with its line, and any text at all."""

import random
import re
from itertools import product
from pathlib import Path

import pytest
from gmpy2 import mpq

import fiberprod as fp
from fiberprod.interop import bif

PRINTER = (Path(__file__).parents[2] / "docs/data/printer.bif").read_text()
HEAD = """variable crop { type discrete [ 2 ] { 1, None }; }
variable sun { type discrete[2]{<3h 3h+}; }
variable soil { type discrete [ 3 ] { sand/silt, table, 0 }; }
probability ( sun ) { table .25 7.5E-1; }
probability ( soil ) { table 0.3333333, 0.3333333, 0.3333333; }
"""
ROWS = (
    HEAD
    + """probability ( crop | sun, soil ) {
  (3h+, 0) 0.6, 0.4; (<3h, sand/silt) 0.1, 0.9; (<3h, table) 0, 1;
  (<3h, 0) 0.6, 0.4; (3h+, table) 1, 0; (3h+, sand/silt) 0.6, 0.4;
}"""
)
TABLE = HEAD + "probability (crop sun soil) { table .1 0 .6 .6 1 .6 .9 1 .4 .4 0 .4; }"
VARIANTS = {
    "rows": ROWS,
    "table": TABLE,
    "a row over a table": TABLE.replace("table .1", "(<3h sand/silt) .1 .9; table .7"),
    "default last": HEAD
    + "probability(crop|sun,soil){(<3h sand/silt).1 .9;"
    + "(<3h table)0 1;(3h+ table)1 0;default .6 .4;}",
    "declared later": ROWS.removeprefix(HEAD) + HEAD,
    "quoted": re.sub(r"\b(crop|sun|soil|None)\b", r'"\1"', ROWS),
    "remarks": 'A farm.\nnetwork "a b" { property url http://x.y/{z; }\n/* variable x {\n*/'
    + ROWS.replace("};", '}; property "a; b" = (1, 2); // }\n'),
    "Windows": "\ufeff" + ROWS.replace("\n", " // .\r\n"),
    "old Mac": ROWS.replace("\n", " // .\r"),
}


@pytest.fixture
def read(tmp_path):
    def read(text):
        (path := tmp_path / "n.bif").write_bytes(text if isinstance(text, bytes) else text.encode())
        return fp.read_bif(path)

    return read


@pytest.mark.parametrize("text", VARIANTS.values(), ids=VARIANTS)
def test_ways_to_write_one_network(text, read):
    f = read(text)
    tenths = [1, 0, 6, 6, 10, 6, 9, 10, 4, 4, 0, 4]
    cells = list(product(["1", "None"], ["<3h", "3h+"], ["sand/silt", "table", "0"]))
    masses = [
        mpq(n, 10) * mpq(1 if cell[1] == "<3h" else 3, 12)
        for cell, n in zip(cells, tenths, strict=True)
    ]
    assert f.carrier.variables == ("crop", "sun", "soil")
    assert list(f.items()) == list(zip(cells, masses, strict=True))


def test_a_row_is_rescaled_up_to_the_tolerance(read):
    assert read(ROWS.replace(".25 ", ".250001 ")).prob({"sun": "<3h"}) == mpq(250_001, 1_000_001)


def test_names_that_look_alike_are_meant_to_differ(read):
    assert read(ROWS.replace("soil", "Crop")).carrier.variables == ("crop", "sun", "Crop")


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        (".25 ", ".2500011 ", "line 4: the row of 'sun' adds up to"),
        ("0.1, 0.9", "1.1, -0.1", "line 7: expected a probability.*'-0.1'"),
        ("0.1, 0.9", "0,1 0,9", "line 7: .* has 4 numbers; give 2"),
        ("0.1, 0.9", "1e-99999, 1", "line 7: expected a probability"),
        ("(<3h, table) 0, 1;", "", r"line 6: 'crop' has no row for \('<3h', 'table'\)"),
        ("(<3h, table)", "(<3h, clay)", "line 7: .*'clay'"),
        ("(<3h, table)", "(<3h, 0)", "line 8: .* twice"),
        ("| sun,", "| Sun,", "line 6: 'Sun' is no variable.*only in case"),
        ("| sun,", "| crop,", "line 6: .*each once"),
        ("[ 3 ]", "[ 4 ]", "line 3: 'soil' is to have '4' different levels"),
        ("1, None", "1, 1", "line 1: 'crop'"),
        ("discrete[2]", "continuous", "line 2: expected 'discrete'"),
        ("variable soil", "variable sun", "line 3: .*'sun' is declared twice"),
        ("probability ( soil )", "probability ( sun )", "line 5: 'sun' has a second"),
        ("probability ( soil )", "probabilty ( soil )", "line 5: expected 'network'"),
        ("probability ( sun ) { table .25 7.5E-1; }", "", "line 2: 'sun' has no probability"),
        ("( sun ) { table", "( sun | crop ) { default", "line [46]: .*cycle"),
        ("0.4;\n}", "0.4", "line 8: .*the file ends"),
        ("variable soil", "/* variable soil", "line 3: a comment or a quote"),
        (ROWS, "a;b\n1;2\n", "line 3: .*is it a BIF file"),
    ],
)
def test_an_error_gives_its_line(old, new, message, read):
    with pytest.raises(fp.InputValueError, match=message):
        read(ROWS.replace(old, new))


def test_another_encoding_is_named(read):
    with pytest.raises(fp.InputValueError, match="line 3: this is not UTF-8"):
        read(ROWS.replace("sand", "sablé").encode("cp1252"))


def test_the_limits(read, monkeypatch):
    names = [f"x{n}" for n in range(80)]
    declared = "".join(f"variable {x} {{ type discrete [2] {{ a b }}; }}\n" for x in names)
    with pytest.raises(fp.TooLargeError, match="line 81"):
        read(f"{declared}probability ({' '.join(names)}) {{ default 1 0; }}")
    monkeypatch.setattr(bif, "MAX_BYTES", len(ROWS) - 1)
    with pytest.raises(fp.TooLargeError, match="bytes"):
        read(ROWS)


@pytest.mark.parametrize("seed", range(8))
def test_any_text_gives_a_network_or_an_error_with_its_line(seed, read):
    rng, outcomes = random.Random(seed), set()
    junk = [*'{}()[];,|"/*\n\0é', "/*", "//", "property", "default", "-0", "1e999", "٣", "9" * 5000]
    for _ in range(80):
        tokens = re.findall(r"[\w.]+|\W", rng.choice([PRINTER, *VARIANTS.values()]))
        for _ in range(rng.randint(1, 3)):
            at = rng.randrange(len(tokens))
            tokens[at : at + rng.choice([0, 1, 1, 9])] = rng.choices(
                [*junk, *tokens[::9]], k=rng.randint(0, 2)
            )
        try:
            outcomes.add(sum(read("".join(tokens)).values()))
        except fp.FiberprodError as error:
            outcomes.add(bool(re.search(r"n\.bif, line \d+: ", str(error))) and "refused")
    assert outcomes == {1, "refused"}

"""Rebuilds the 1973 Berkeley admissions from two tables that share only the department.

The combination assumes that gender and admission are independent within each department. It is
close to what was observed everywhere but in department A.
"""

from pathlib import Path

import pandas as pd

import fiberprod as fp


def main():
    frame = pd.read_csv(Path(__file__).parents[1] / "data" / "ucbadmissions.csv")
    counts = fp.tally(frame, ["Gender", "Dept", "Admit"], weight="count")
    observed = counts.normalize()
    applied, decided = observed.marginal("Gender", "Dept"), observed.marginal("Dept", "Admit")

    joint = fp.glue(applied, decided)

    row = "{:7} {:5} {:9} {:>15} {:>9} {:>9}".format
    print(row(*joint.carrier.variables, "exact joint", "expected", "observed"))
    for cell, probability in joint.items():
        expected = float(probability * counts.total)
        print(row(*cell, str(probability), f"{expected:.1f}", str(counts[cell])))

    printed = fp.Dist(dict(joint), on=joint.carrier)  # So that these very cells are added up.
    print("\nGender × Dept comes back exactly:", printed.marginal("Gender", "Dept") == applied)
    print("Dept × Admit comes back exactly: ", printed.marginal("Dept", "Admit") == decided)


if __name__ == "__main__":
    main()

"""The algebra of vectors; distributions and kernels; and the formula of the Markov combination."""

from fiberprod.probability.conditionals import as_table, parents_of
from fiberprod.probability.counts import nonnegative, require_observations, require_rational
from fiberprod.probability.crosstab import Crosstab
from fiberprod.probability.dealing import deal
from fiberprod.probability.dist import Dist, following, kernel_for
from fiberprod.probability.events import Event, Observable
from fiberprod.probability.formula import Keep, Margin, differences, gaps
from fiberprod.probability.independence import Names
from fiberprod.probability.kernel import Kernel
from fiberprod.probability.listing import Listing, most_draws, side_by_side
from fiberprod.probability.parametric import Parametric, parametric_kernel
from fiberprod.probability.sample import Sample, generator
from fiberprod.probability.urns import MAX_BALLS, hypergeometric
from fiberprod.probability.vector import (
    Vector,
    has_zeros,
    indicator,
    multiply,
    ones,
    reciprocal,
    stranded,
)

"""The marginal problem: the joint tables that have some given tables as margins.

Floats propose each answer, and exact arithmetic decides. A `family` of tables becomes linear
`equations` on the cells of some cliques. Exact linear `programs` on those give `certificates`,
supports and `ranges`; `fitting` and `rounding` give the `entropy` optimum, and from it come
`populations`.
"""

from fiberprod.extensions.certificates import Certificate
from fiberprod.extensions.couplings import Bounds, cell_bounds
from fiberprod.extensions.entropy import extend
from fiberprod.extensions.equations import shortfall
from fiberprod.extensions.exact import block_numerators, block_sums, scalars
from fiberprod.extensions.family import checked_table
from fiberprod.extensions.populations import populate
from fiberprod.extensions.ranges import bounds, frechet_bounds

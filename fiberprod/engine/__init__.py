"""Products of factors on integer codes, and the one elimination that sums them.

Nothing here knows a label. A cell is a row of codes (`rows`), a set is its `cells`, and a map is a
`rule` on codes. A vector is a `product` of factors, each a `table`. To answer a question, the
product becomes a factor `graph`, in which some tables have `heads`. A `plan` is made from that
graph's scopes: an `ordering` gives cliques, and the `messages` between them give a `schedule` of
`steps`, which run in a `semiring`. That gives `sums`, and going back through the cliques
(`descent`) gives samples, a mode, or the list of nonzero cells.
"""

from fiberprod.engine.batch import sums_by_case
from fiberprod.engine.cells import Cells, Pairing, box_cells
from fiberprod.engine.descent import (
    all_rows,
    batches,
    draw,
    greatest,
    image,
    in_order,
    occupied,
    pieces,
    stream,
    tabulated,
    trimmed,
    values,
)
from fiberprod.engine.drawing import choose, happens
from fiberprod.engine.ordering import least_fill
from fiberprod.engine.product import Factor, Product
from fiberprod.engine.rows import (
    MAX_CELLS,
    Rows,
    box,
    check_listing,
    column,
    fibers,
    from_keys,
    listing_limit,
    match,
    stack,
)
from fiberprod.engine.rule import Axes, Lookup, Part, Rule, moved, permutation
from fiberprod.engine.schedule import TooWideError
from fiberprod.engine.semiring import Semiring
from fiberprod.engine.sums import eliminated, margins, normalized, push, size, total
from fiberprod.engine.table import Table, aligned, point

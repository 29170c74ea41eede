"""The seam between models and engines. A query that is answered from kept rows imports neither."""

from cfrec.data.arrays import Rows
from cfrec.data.interactions import Interactions
from cfrec.kernels.jobs import Finder, Matrix, Summer
from cfrec.kernels.measure import Measure


def finder(links_of: Rows, members_of: Rows, measure: Measure, must_add: bool) -> Finder:
    """With `must_add`, a neighbour needs a link that the member lacks."""
    from cfrec.kernels.python.graph import Graph
    from cfrec.kernels.python.search import Search

    return Search(Graph(links_of, members_of, measure, must_add))


def summer(matrix: Matrix, data: Interactions) -> Summer:
    from cfrec.kernels.python.sums import Sums

    return Sums(matrix, data)

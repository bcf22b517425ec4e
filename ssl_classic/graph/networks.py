"""NetworkX graphs in and out."""

from collections.abc import Hashable
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from ..arrays import Array, Matrix, Table
from .penalty import as_affinity


class Network(NamedTuple):
    """The affinity matrix, the labels (None where a node has none), and the node of each row."""

    W: Matrix
    y: Array
    nodes: list[Hashable]


def from_networkx(G: Any, label: Hashable = "label", weight: str | None = "weight") -> Network:
    """Read a NetworkX graph whose nodes may have the attribute ``label``.

    An edge with no ``weight`` weighs 1. Parallel edges add up, and directions are averaged.
    """
    import networkx as nx

    nodes = list(G)
    y = np.fromiter((value for _, value in G.nodes(data=label)), dtype=object, count=len(nodes))
    return Network(as_affinity(nx.to_scipy_sparse_array(G, nodes, float, weight)), y, nodes)


def to_networkx(W: Table, **node_attributes: Table) -> Any:
    """Return a NetworkX graph with nodes 0, 1, ..., for drawing.

    Examples
    --------
    >>> G = to_networkx([[0, 2], [2, 0]], label=["a", "b"])
    >>> G.nodes[1], G.edges[0, 1]
    ({'label': 'b'}, {'weight': 2.0})
    """
    import networkx as nx

    G = nx.from_scipy_sparse_array(sparse.triu(as_affinity(W), format="csr"))
    for name, values in node_attributes.items():
        if len(values) != len(G):
            raise ValueError(f"{name} has {len(values)} values, but the graph has {len(G)} nodes.")
        nx.set_node_attributes(G, dict(enumerate(np.asarray(values).tolist())), name)
    return G

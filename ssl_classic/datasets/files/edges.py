"""Read a graph from a list of edges and a file of labels."""

import re
from collections.abc import Collection
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from scipy import sparse

from ...preprocessing.notation import distinct_texts
from .disk import FileError, FilePath, note, read_lines, suffix_of
from .formats import BINARY_SUFFIXES, read_grid
from .grid import Dialect, Grid, split_lines
from .tables import FileDataset, read_classes

#: NetworkX's ``write_edgelist`` ends each line with the edge's attributes.
NETWORKX_DATA = re.compile(r"([ \t,;])\{('.*)?\}(?=\s*$)")


def read_edge_list(
    path: FilePath,
    labels: FilePath,
    *,
    unlabeled: Collection[str] = (),
    header: bool | None = None,
    separator: str | None = None,
    encoding: str | None = None,
    case_sensitive: bool = False,
) -> FileDataset:
    """Read rows of ``node node [weight]`` and, from a second file, rows of ``node label``.

    Edges are undirected: one that is listed twice, or in both directions, counts once, with its
    largest weight. Lines that start with # or % are comments. X is the sparse affinity matrix, for
    ``graph="precomputed"``, and ``rows["node"]`` names its rows, first those of ``labels``.

    Parameters
    ----------
    path, labels : str or Path
        A node that ``labels`` does not list, or lists with an empty cell, is unlabeled.
    header : bool, optional
        Whether both files start with a row of names. By default a first row is one if no other row
        of either file mentions its nodes and, among edges, they are not numbers.
    unlabeled, separator, encoding, case_sensitive
        As for :func:`read_table`.
    """
    edge_grid, edges = _read_rows(path, separator, encoding, 3, "node, node and perhaps a weight")
    label_grid, listed = _read_rows(labels, separator, encoding, 2, "node and label")
    mentions = pd.concat([edges[0], edges[1], listed[0]])

    def is_lone(cell: str) -> bool:
        return bool((mentions == cell).sum() == 1)

    are_names = all(is_lone(cell) and not cell.isdigit() for cell in edges.iloc[0, :2])
    if header or (header is None and are_names):
        note(path, f"the first row, {edges.iloc[0, :2].tolist()}, is read as a header.")
        edges = edges.iloc[1:]
    is_lone_class = (listed[1] == listed.iat[0, 1]).sum() == 1
    if header or (header is None and is_lone(listed.iat[0, 0]) and is_lone_class):
        note(labels, f"the first row, {listed.iloc[0].tolist()}, is read as a header.")
        listed = listed.iloc[1:]

    texts, codes = distinct_texts(edges[2].replace("", "1").str.replace(",", "."))
    numbers = pd.to_numeric(texts.to_pandas(), errors="coerce").to_numpy(float)
    weights = pd.Series(numbers[codes], edges.index)
    edge_grid.refuse((edges[0] == "") | (edges[1] == ""), "an edge needs two nodes.")
    edge_grid.refuse(~weights.between(0, np.inf, "left"), "a weight must be a number, 0 or more.")
    label_grid.refuse(listed[0] == "", "a label needs a node.")
    listed = listed.drop_duplicates()
    label_grid.refuse(listed[0].duplicated(), "this node already has another label.")
    by_line = pd.concat([edges[0], edges[1]]).sort_index(kind="stable")
    codes, nodes = pd.concat([listed[0], by_line]).factorize()
    ends = np.sort(codes[len(listed) :].reshape(-1, 2)).T
    if not (ends < len(listed)).any():
        raise FileError(labels, None, f"none of these nodes occurs in {path}.")

    once = weights.groupby(ends[0] * len(nodes) + ends[1]).max()
    places = np.array(np.divmod(once.index.to_numpy(), len(nodes)), np.int32)
    upper = sparse.triu(sparse.coo_array((once.to_numpy(), tuple(places)), (len(nodes),) * 2), k=1)
    given = listed.set_index(0)[1].reindex(nodes, fill_value="")
    rows = pd.DataFrame({"node": nodes.tolist(), "label": given.tolist()})
    y, spellings = read_classes(labels, rows["label"], unlabeled, case_sensitive)
    W = sparse.csr_array(upper + upper.T)
    return FileDataset(W, y, name=Path(path).name, is_graph=True, rows=rows, spellings=spellings)


def _read_rows(
    path: FilePath, separator: str | None, encoding: str | None, width: int, layout: str
) -> tuple[Grid, pd.DataFrame]:
    if suffix_of(path) in BINARY_SUFFIXES:
        grid = read_grid(path)
    else:
        lines, encoding = read_lines(path, encoding)
        lines = pc.replace_substring_regex(lines, r"^[#%][^\r\n]*", "")
        if np.any(pc.match_substring(lines, "{")):
            texts = [NETWORKX_DATA.sub(_weight_alone, line) for line in lines.to_pylist()]
            lines = pa.array(texts, lines.type)
        grid = split_lines(path, lines, encoding, Dialect(separator))
    rows = grid.cells.apply(_tidy)
    for absent in range(rows.shape[1], width):
        rows[absent] = pd.Series("", rows.index, "string[pyarrow]")
    rows = rows[(rows != "").any(axis=1)]
    if rows.empty:
        raise FileError(path, None, f"no rows of {layout}.")
    grid.refuse((rows.iloc[:, width:] != "").any(axis=1), f"too many cells for {layout}.")
    return grid, rows.iloc[:, :width]


def _tidy(cells: pd.Series) -> pd.Series:
    texts, codes = distinct_texts(cells)
    return pd.Series(texts.take(codes), cells.index, "string[pyarrow]")


def _weight_alone(data: re.Match[str]) -> str:
    weight = re.search(r"'weight': (?:np\.\w+\()?([^,)}]+)", data[0])
    return data[1] + (weight[1] if weight else "1")

"""The page that ``label --report`` writes: one file, with no script and nothing to fetch."""

from html import escape
from typing import Any

import numpy as np
import pandas as pd

from ..arrays import Array
from ..benchmark.report import PAGE, html_table
from ..datasets import FileDataset
from .labeling import Labeling, as_probabilities

#: How many rows a list has, how many of the user's columns it shows, and how much of a cell.
N_ROWS, N_COLUMNS, N_CHARACTERS = 20, 5, 120


class _Share(float):
    """A number from 0 to 1, shown as a bar."""


def report_page(
    data: FileDataset, labeling: Labeling, summary: list[str], columns: dict[str, list[str]]
) -> str:
    """Return the page's HTML."""
    names, codes, given = labeling.names, labeling.codes, pd.notna(data.y)
    parts = [f"<p>{escape(line)}</p>" for line in summary]

    n_given, n_inferred = (np.bincount(codes[of], minlength=len(names)) for of in (given, ~given))
    shares = {"Share of the inferred": map(_Share, n_inferred / n_inferred.sum())}
    counts = {"Class": names, "Given": n_given, "Inferred": n_inferred}
    parts.append(_section("Classes", "", counts, shares))

    if hasattr(labeling.model, "assumption_weights_"):
        weights = pd.Series(labeling.model.assumption_weights_)
        weights = weights.rename({"none": "none (supervised)"}).nlargest(len(weights))
        table = {"Assumption": weights.index, "Weight": map(_Share, weights)}
        lead = f"The largest weight went to: {weights.index[0]}."
        parts.append(_section("Which assumption won", lead, table))
    if columns:
        table = {"Read as": columns, "Columns": map(", ".join, columns.values())}
        parts.append(_section("Columns", "", table))

    rows = pd.Series(labeling.confidence)[~given].nsmallest(N_ROWS)
    table = {"Inferred": names.iloc[codes[rows.index]], "Confidence": map(_Share, rows)}
    parts.append(_section("The least sure rows", "", *_rows(data, rows.index, table)))
    parts.append(_section("Given labels that look wrong", *_doubtful_labels(data, labeling)))
    return PAGE.format(title=escape(f"The labels of {data.name}"), body="\n".join(parts))


def _doubtful_labels(data: FileDataset, labeling: Labeling) -> list[Any]:
    if (held_out := labeling.held_out) is None:
        return ["No label could be held out and checked."]
    P = as_probabilities(held_out.scores, held_out.kind)
    own, predicted = P[np.arange(len(P)), held_out.codes], P.argmax(axis=1)
    wrong = np.flatnonzero(predicted != held_out.codes)
    lead = f"With its label hidden, {len(wrong):,} of {len(P):,} rows got another class."
    if not len(wrong):
        return [lead]
    wrong = wrong[np.argsort(own[wrong], kind="stable")[:N_ROWS]]
    answers = {
        "Given": labeling.names.iloc[held_out.codes[wrong]],
        "Predicted": labeling.names.iloc[predicted[wrong]],
        "Chance of the given": map(_Share, own[wrong]),
    }
    lead += " The least likely labels come first. The model may be the one that is wrong."
    return [lead, *_rows(data, held_out.rows[wrong], answers)]


def _rows(data: FileDataset, rows: Array, answers: dict[str, Any]) -> list[dict[str, Any]]:
    """Return the rows' places in the file and the answers, and the first of the user's cells."""
    sheet = data.sheet
    place = "Line" if sheet and sheet.grid.dialect.separator else "Row"
    cells = data.rows.iloc[rows].drop(columns=data.target, errors="ignore").iloc[:, :N_COLUMNS]
    texts = cells.astype(object).where(cells.notna(), "").map(_shortened)
    return [{place: sheet.rows.index[rows] if sheet else rows + 1} | answers, dict(texts.items())]


def _shortened(cell: Any) -> str:
    text = str(cell)
    return text if len(text) <= N_CHARACTERS else f"{text[:N_CHARACTERS]}…"


def _section(title: str, lead: str, *tables: dict[str, Any]) -> str:
    """Return a heading, a sentence, and columns side by side. All text is escaped here."""
    head = [escape(name) for table in tables for name in table]
    columns = [map(_cell, column) for table in tables for column in table.values()]
    table = html_table(head, *zip(*columns, strict=True)) if tables else ""
    return f"<h2>{title}</h2><p>{escape(lead)}</p><div>{table}</div>"


def _cell(value: Any) -> str:
    if not isinstance(value, _Share):
        return escape(str(value))
    return f'<span class="share"><meter value="{value:.3f}"></meter>{value:.0%}</span>'

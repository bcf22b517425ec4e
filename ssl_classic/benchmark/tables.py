"""What a report says, as tables of text that each format then sets in its own way."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from .estimators import BASELINE
from .statistics import SETTING, mean_ranks, summarize
from .studies import book_table

LEGEND = (
    "Errors are in % with 95% intervals over the draws: on the unlabeled rows, and on new rows. "
    f"Differences are in points, and below zero is better. The baseline is {BASELINE}; a twin is "
    "the same method without the unlabeled rows. * marks p < 0.05 in a paired t-test with Holm's "
    "correction. Seconds are the median of one fit on one thread."
)
MAP_LEGEND = (
    "Points of error that the unlabeled rows save (+) or cost (-) each method, against its "
    "supervised twin, as the knob turns from harmless (left) to worst (right). * marks p < 0.05 in "
    "a paired t-test with Holm's correction."
)
BOOK_LEGEND = (
    "Error in % on the unlabeled rows, with one setting of each method for all sets. Published "
    "figures are from Chapelle, Schölkopf and Zien (2006), over all 12 draws."
)


class Report(NamedTuple):
    """Tables by title, whose first column names the rows, and the paragraphs below them."""

    tables: dict[str, pd.DataFrame]
    notes: list[str]


def _draws(results: pd.DataFrame) -> str:
    count = results["draw"].nunique()
    return f"{count} draw{'s' * (count != 1)}"


def build_report(results: pd.DataFrame, as_in_the_book: bool = False) -> Report:
    """Lay out the results of a comparison, a learning curve or an assumption map."""
    draws = _draws(results)
    if as_in_the_book:
        table = book_table(results).map(_number, form=".2f").reset_index()
        tables = {f"The book's benchmark: {results['n_labeled'].iloc[0]} labels, {draws}": table}
        legend = BOOK_LEGEND
    elif "knob" in results:
        tables = {f"{k}, {draws}": _gains(part) for k, part in results.groupby("knob", sort=False)}
        legend = MAP_LEGEND
    else:
        tables = {
            f"{name}: {l} labeled and {u} unlabeled rows, {_draws(part)}": _errors(part)
            for (name, l, u), part in results.groupby(SETTING, sort=False)
        }
        if len(tables) > 1:
            ranks = mean_ranks(results).map(_number)
            tables["Mean ranks"] = pd.DataFrame({"Method": ranks.index, "Rank": ranks.to_numpy()})
        legend = LEGEND
    return Report(tables, [legend, *_problems(results)])


def _errors(results: pd.DataFrame) -> pd.DataFrame:
    summary = summarize(results)
    table = pd.DataFrame(
        {
            "Method": summary["method"],
            "Error": _with_interval(summary, "error"),
            "New rows": _with_interval(summarize(results, "inductive"), "error"),
            "vs baseline": _with_interval(summary, "vs_baseline"),
            "vs twin": _with_interval(summary, "vs_twin"),
            "Rank": summary["rank"].map(_number),
            "Seconds": summary["seconds"].map(lambda seconds: _number(seconds, ".2f")),
        }
    )
    table.loc[summary["method"] == BASELINE, ["vs baseline", "vs twin"]] = ""
    table.loc[summary["failures"] == summary["draws"], "Error"] = "failed"
    return table.loc[:, (table != "").any()]


def _gains(results: pd.DataFrame) -> pd.DataFrame:
    summary = summarize(results).query("method != @BASELINE")
    stars = np.where(summary["vs_twin_p"] < 0.05, "*", "")
    summary["gain"] = (-100 * summary["vs_twin"]).map(lambda gain: _number(gain, "+z.1f")) + stars
    values = results.groupby("dataset", sort=False)["value"].first()
    table = summary.pivot(index="method", columns="dataset", values="gain")
    table = table.loc[summary["method"].unique(), values.index]
    return table.set_axis([f"{v:g}" for v in values], axis=1).rename_axis("Method").reset_index()


def _with_interval(summary: pd.DataFrame, name: str) -> list[str]:
    texts = []
    for row in summary.to_dict("records"):
        text = _number(100 * row[name], ".1f" if name == "error" else "+z.1f")
        half_width = row[f"{name}_high"] - row[name]
        if not np.isnan(half_width):
            text += f" ± {100 * half_width:.1f}"
        texts.append(text + "*" * (row.get(f"{name}_p", 1) < 0.05))
    return texts


def _number(value: float, form: str = ".1f") -> str:
    return "" if np.isnan(value) else format(value, form)


def _problems(results: pd.DataFrame) -> list[str]:
    notes = []
    for column, verb in [("failure", "failed"), ("warning", "warned")]:
        texts = results[column].fillna("")
        for method, part in results[texts != ""].groupby("method", sort=False):
            total = (results["method"] == method).sum()
            first = part.iloc[0]
            notes.append(
                f"{method} {verb} in {len(part)} of {total} fits. "
                f"On {first['dataset']}: {first[column][:300]}"
            )
    return notes

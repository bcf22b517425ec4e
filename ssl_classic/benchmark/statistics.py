"""Means, intervals, paired tests and ranks over the draws of a comparison."""

import numpy as np
import pandas as pd
from scipy import stats

from ..parameters import check_choice, check_real
from .estimators import BASELINE

SETTING = ["dataset", "n_labeled", "n_unlabeled"]
KINDS = ("transductive", "inductive")


def summarize(
    results: pd.DataFrame,
    kind: str = "transductive",
    *,
    baseline: str = BASELINE,
    confidence: float = 0.95,
) -> pd.DataFrame:
    """Return a row for each setting and method of the results of :func:`compare`.

    ``error`` is the mean over the draws that did not fail. ``vs_baseline`` and ``vs_twin`` are mean
    differences of error on the same draws, so below zero is better. Each has a Student interval
    (``_low``, ``_high``). The differences have a paired t-test (``_p``), with Holm's correction
    for the number of methods. ``rank`` is the mean rank, a failure counting as last.

    The intervals describe the choice of labels. Draws from one data set share its rows, so they
    say nothing about other samples of rows.
    """
    check_choice("kind", kind, KINDS)
    check_choice("baseline", baseline, results["method"].unique())
    check_real("confidence", confidence, 0, 1, "()")
    results = results.reset_index(drop=True)
    error = results[f"{kind}_error"]
    same_draw = [results[column] for column in [*SETTING, "draw"]]
    of_baseline = error.where(results["method"] == baseline).groupby(same_draw).transform("first")
    measures = results.assign(
        error=error,
        vs_baseline=error - of_baseline,
        vs_twin=error - results[f"twin_{kind}_error"],
        rank=_ranks(results, kind),
        failed=results["failure"].fillna("") != "",
    ).groupby([*SETTING, "method"], sort=False)

    summary = measures.agg(draws=("draw", "size"), failures=("failed", "sum"))
    for name in ("error", "vs_baseline", "vs_twin"):
        mean, sem, df = measures[name].mean(), measures[name].sem(), measures[name].count() - 1
        half_width = stats.t.ppf((1 + confidence) / 2, df) * sem
        summary[name] = mean
        summary[f"{name}_low"], summary[f"{name}_high"] = mean - half_width, mean + half_width
        if name != "error":
            p = pd.Series(2 * stats.t.sf((mean / sem).abs(), df), mean.index)
            summary[f"{name}_p"] = p.groupby(SETTING).transform(_holm)
    summary["rank"], summary["seconds"] = measures["rank"].mean(), measures["seconds"].median()
    return summary.reset_index()


def mean_ranks(results: pd.DataFrame, kind: str = "transductive") -> pd.Series:
    """Return each method's rank, 1 for the best, averaged over draws and then over settings."""
    check_choice("kind", kind, KINDS)
    by_setting = results.assign(rank=_ranks(results, kind)).groupby([*SETTING, "method"])["rank"]
    return by_setting.mean().groupby("method").mean().sort_values()


def _ranks(results: pd.DataFrame, kind: str) -> pd.Series:
    errors = results.groupby([*SETTING, "draw"])[f"{kind}_error"]
    return errors.rank(na_option="bottom").where(errors.transform("count") > 0)


def _holm(p: pd.Series) -> pd.Series:
    ordered = p.dropna().sort_values()
    return (ordered * np.arange(len(ordered), 0, -1)).cummax().clip(upper=1).reindex(p.index)

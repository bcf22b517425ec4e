"""Means, intervals and paired tests over the draws, and rank tests over the data sets."""

from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import stats

from ..parameters import check_choice, check_real
from .cell import KINDS
from .estimators import BASELINE

SETTING = ["dataset", "n_labeled", "n_unlabeled"]


class RankTests(NamedTuple):
    """The methods' mean ``ranks`` over the data sets, best first, and tests of their differences.

    ``friedman_p`` tests whether all rank alike; it needs three methods. Two ranks further apart
    than ``critical_difference`` differ by Nemenyi's test. ``wilcoxon_p`` is each method's
    signed-rank test against the baseline, with Holm's correction.
    """

    ranks: pd.Series
    friedman_p: float
    critical_difference: float
    wilcoxon_p: pd.Series


def summarize(
    results: pd.DataFrame,
    kind: str = "transductive",
    *,
    metric: str = "error",
    baseline: str = BASELINE,
    confidence: float = 0.95,
) -> pd.DataFrame:
    """Return a row for each setting and method of the results of :func:`compare`.

    The column named after ``metric`` is its mean over the draws that did not fail. ``vs_baseline``
    and ``vs_twin`` are mean differences on the same draws. Each has a Student interval (``_low``,
    ``_high``). The differences have a paired t-test (``_p``), with Holm's correction for the
    number of methods. ``rank`` is the mean rank, a failure counting as last.

    A gain over a twin that is itself worse than ``LabeledOnly`` may show only that the twin is
    weak. Such a row is marked ``weak_twin``, and its ``vs_twin_p`` tests for a gain over both.
    """
    check_choice("baseline", baseline, results["method"].unique())
    check_real("confidence", confidence, 0, 1, "()")
    results = results.reset_index(drop=True)
    value, twin = _column(results, kind, metric), results[f"twin_{kind}_{metric}"]
    same_draw = [results[column] for column in [*SETTING, "draw"]]

    def minus(method: str) -> pd.Series:
        return value - value.where(results["method"] == method).groupby(same_draw).transform("max")

    supervised = BASELINE if (results["method"] == BASELINE).any() else baseline
    measured = {
        metric: value,
        "vs_baseline": minus(baseline),
        "vs_twin": value - twin,
        "vs_supervised": minus(supervised),
    }
    groups = results.assign(
        **measured, rank=_ranks(results, kind, metric), failed=has_text(results["failure"])
    ).groupby([*SETTING, "method"], sort=False)

    summary = groups.agg(draws=("draw", "size"), failures=("failed", "sum"))
    for name in measured:
        mean, sem, df = groups[name].mean(), groups[name].sem(), groups[name].count() - 1
        half_width = stats.t.ppf((1 + confidence) / 2, df) * sem
        summary[name] = mean
        summary[f"{name}_low"], summary[f"{name}_high"] = mean - half_width, mean + half_width
        if name != metric:
            p = pd.Series(2 * stats.t.sf((mean / sem).abs(), df), mean.index)
            summary[f"{name}_p"] = p.groupby(SETTING).transform(_holm)

    gain, real_gain = (-loss_sign(metric) * summary[f"vs_{of}"] for of in ("twin", "supervised"))
    summary["weak_twin"] = gain > real_gain.clip(lower=0) + 1e-12
    p, real_p = summary["vs_twin_p"], summary["vs_supervised_p"].where(real_gain > 0, 1)
    summary["vs_twin_p"] = p.mask(summary["weak_twin"], np.maximum(p, real_p))
    summary["rank"], summary["seconds"] = groups["rank"].mean(), groups["seconds"].median()
    return summary.filter(regex="^(?!vs_supervised)").reset_index()


def mean_ranks(
    results: pd.DataFrame, kind: str = "transductive", *, metric: str = "error"
) -> pd.Series:
    """Return each method's rank, 1 for the best, averaged over draws and then over settings."""
    ranks = results.assign(rank=_ranks(results, kind, metric)).groupby([*SETTING, "method"])["rank"]
    return ranks.mean().groupby("method").mean().sort_values()


def rank_tests(
    results: pd.DataFrame,
    kind: str = "transductive",
    *,
    metric: str = "error",
    baseline: str = BASELINE,
    confidence: float = 0.95,
) -> RankTests:
    """Compare the methods across data sets, as in Demšar (2006).

    A data set counts once, with each method's mean over all its fits. A method that failed in
    one of them is last there. For k methods and N data sets, the critical difference is
    q sqrt(k (k + 1) / (12 N)), where q is the ``confidence`` quantile of the studentised range.
    """
    check_choice("baseline", baseline, results["method"].unique())
    check_real("confidence", confidence, 0, 1, "()")
    results = results.assign(loss=loss_sign(metric) * _column(results, kind, metric))
    fits = results.groupby(["dataset", "method"], sort=False)["loss"]
    losses = fits.mean().where(fits.count() == fits.size()).unstack().dropna(how="all")
    N, k = losses.shape
    if N < 2 or k < 2:
        raise ValueError(f"Rank tests need {kind} results of two methods on two data sets.")
    losses = losses.fillna(2 * losses.max(axis=None) - losses.min(axis=None) + 1)
    ranks = losses.round(12).rank(axis=1)  # so that rounding in a mean does not break a tie
    gaps = losses.drop(columns=baseline).sub(losses[baseline], axis=0).round(12)
    wilcoxon = gaps.apply(lambda gap: stats.wilcoxon(gap[gap != 0]).pvalue if gap.any() else 1.0)
    can_test = k > 2 and ranks.std(axis=1).any()
    return RankTests(
        ranks.mean().sort_values(),
        float(stats.friedmanchisquare(*ranks.to_numpy().T).pvalue) if can_test else np.nan,
        stats.studentized_range.ppf(confidence, k, np.inf) * np.sqrt(k * (k + 1) / (12 * N)),
        _holm(wilcoxon),
    )


def has_text(column: pd.Series) -> pd.Series:
    """Return which fits failed or warned. ``read_csv`` turns an empty text into NaN."""
    return column.notna() & (column != "")


def loss_sign(metric: str) -> int:
    """Return 1 for the error, and -1 for a score, of which more is better."""
    return 1 if metric == "error" else -1


def _column(results: pd.DataFrame, kind: str, metric: str) -> pd.Series:
    check_choice("kind", kind, KINDS)
    if f"{kind}_{metric}" not in results:
        raise ValueError(f"The results hold no {metric!r}. Run compare(..., metrics=[{metric!r}]).")
    return results[f"{kind}_{metric}"]


def _ranks(results: pd.DataFrame, kind: str, metric: str) -> pd.Series:
    results = results.assign(loss=loss_sign(metric) * _column(results, kind, metric))
    losses = results.groupby([*SETTING, "draw"])["loss"]
    return losses.rank(na_option="bottom").where(losses.transform("count") > 0)


def _holm(p: pd.Series) -> pd.Series:
    ordered = p.dropna().sort_values()
    return (ordered * np.arange(len(ordered), 0, -1)).cummax().clip(upper=1).reindex(p.index)

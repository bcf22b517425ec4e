import numpy as np
import pandas as pd
import pytest
from scipy import stats

from ssl_classic.benchmark import mean_ranks, summarize

ERRORS = {
    "LabeledOnly": [0.30, 0.40, 0.35, 0.20],
    "good": [0.20, 0.31, 0.22, 0.12],
    "shaky": [0.25, np.nan, 0.36, 0.10],
}
RESULTS = pd.DataFrame(
    {
        "dataset": "d",
        "n_labeled": 10,
        "n_unlabeled": 90,
        "draw": draw,
        "method": method,
        "transductive_error": error,
        "twin_transductive_error": error + 0.05 * (draw + 1) * (method == "good"),
        "seconds": 1.0,
        "failure": "ValueError" if np.isnan(error) else "",
    }
    for method, errors in ERRORS.items()
    for draw, error in enumerate(errors)
)


def test_intervals_and_tests_are_paired_and_corrected():
    summary = summarize(RESULTS.sample(frac=1, random_state=0)).set_index("method")
    good = stats.ttest_rel(ERRORS["good"], ERRORS["LabeledOnly"])
    shaky = stats.ttest_rel(ERRORS["shaky"], ERRORS["LabeledOnly"], nan_policy="omit")
    interval = summary.loc["good", ["vs_baseline_low", "vs_baseline_high"]].tolist()
    assert interval == pytest.approx(list(good.confidence_interval()))
    assert summary.loc["good", "vs_baseline_p"] == pytest.approx(2 * good.pvalue)
    assert summary.loc["shaky", "vs_baseline_p"] == pytest.approx(shaky.pvalue)
    assert summary.loc["good", "vs_twin"] == pytest.approx(-0.125)
    assert summary.loc["shaky", "failures"] == 1


def test_a_failure_ranks_last():
    assert mean_ranks(RESULTS).to_dict() == {"good": 1.25, "shaky": 2.25, "LabeledOnly": 2.5}

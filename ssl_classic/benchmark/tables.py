"""The content of a report, as tables of text that are independent of the output format."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from .cell import KINDS
from .estimators import BASELINE
from .statistics import SETTING, has_text, loss_sign, mean_ranks, rank_tests, summarize
from .studies import book_table

ROWS = {"transductive": "on the unlabeled rows", "inductive": "on new rows"}
STAR = "* marks p < 0.05 in a paired t-test with Holm's correction."
WEAK = f" † marks a gain over a twin worse than {BASELINE}, by a method not shown to beat both."


class Report(NamedTuple):
    """Tables by title, whose first column names the rows, and the paragraphs below them."""

    tables: dict[str, pd.DataFrame]
    notes: list[str]


class Best(str):
    """A cell to set in bold."""


class View(NamedTuple):
    """The figure that a report shows, and the method that the others are tested against."""

    kind: str
    metric: str
    baseline: str

    def heading(self) -> str:
        """Return the metric's name in words."""
        return self.metric.replace("_", " ").capitalize().replace("Roc auc", "AUC")

    def scale(self) -> int:
        """Shares are shown in %. scikit-learn's negated losses are not shares."""
        return 1 if self.metric.startswith("neg_") else 100

    def legend(self) -> str:
        """Return the start of a legend."""
        return f"{self.heading()}{' in %' * (self.scale() == 100)} {ROWS[self.kind]}"

    def cells(self, summary: pd.DataFrame, name: str) -> pd.Series:
        """Return one figure of a summary as texts, with its interval."""
        digits = 1 if self.scale() == 100 else 3
        half_widths = self.scale() * (summary[f"{name}_high"] - summary[name])
        means = _texts(self.scale() * summary[name], f"{'+' * (name != self.metric)}z.{digits}f")
        cells = means + _texts(half_widths, f".{digits}f", " ± ")
        if name != self.metric:
            return cells + _marks(summary, name)
        return cells.mask(summary["failures"] == summary["draws"], "failed")


def build_report(results: pd.DataFrame, view: View, book: bool, paper: bool) -> Report:
    """Lay out the results of a comparison, a learning curve or an assumption map."""
    layout = _paper if paper else _book if book else _map if "knob" in results else _by_setting
    tables, notes = layout(results, view)
    if any(table.map(lambda cell: cell.endswith("†")).any(axis=None) for table in tables.values()):
        notes[0] += WEAK
    return Report(tables, [*notes, *_how_fitted(results), *_problems(results)])


def _by_setting(results: pd.DataFrame, view: View) -> Report:
    tables = {}
    for (name, l, u), part in results.groupby(SETTING, sort=False):
        old, new = (_summary(part, view._replace(kind=kind)) for kind in KINDS)
        summary = new if view.kind == "inductive" else old
        table = pd.DataFrame(
            {
                "Method": summary["method"],
                view.heading(): view.cells(old, view.metric),
                "New rows": view.cells(new, view.metric).replace("failed", ""),
                "vs baseline": view.cells(summary, "vs_baseline"),
                "vs twin": view.cells(summary, "vs_twin"),
                "Rank": _texts(summary["rank"], ".1f"),
                "Seconds": _texts(summary["seconds"], ".2f"),
            }
        )
        table.loc[summary["method"] == view.baseline, "vs baseline"] = ""
        table.loc[summary["method"] == BASELINE, "vs twin"] = ""
        title = f"{name}: {l} labeled and {u} unlabeled rows, {_draws(part)}"
        tables[title] = table.loc[:, (table != "").any()]
    if len(tables) > 1:
        ranks = _texts(mean_ranks(results, view.kind, metric=view.metric), ".1f")
        tables["Mean ranks"] = ranks.rename_axis("Method").reset_index(name="Rank")
    legend = (
        f"{view._replace(kind='transductive').legend()} and on new rows, with 95% intervals over "
        f"the draws. Differences are {ROWS[view.kind]}, and "
        f"{'below' if loss_sign(view.metric) > 0 else 'above'} zero is better. The baseline is "
        f"{view.baseline}; a twin is the same method without the unlabeled rows. {STAR} Seconds "
        "are the median of one fit on one thread."
    )
    return Report(tables, [legend])


def _paper(results: pd.DataFrame, view: View) -> Report:
    summary = _summary(results, view)
    if summary[view.metric].isna().all():
        raise ValueError(f"The results hold no {view.metric} {ROWS[view.kind]}.")
    cells = view.cells(summary, view.metric) + _marks(summary, "vs_baseline")
    cells += np.where(summary["failures"].between(1, summary["draws"] - 1), " (some failed)", "")
    loss = (loss_sign(view.metric) * summary[view.metric]).where(summary["failures"] == 0).round(12)
    is_best = loss == loss.groupby([summary[column] for column in SETTING]).transform("min")
    columns: dict[str, dict[str, str]] = {}
    for (name, l, u), part in summary.groupby(SETTING, sort=False):
        is_curve = (summary["dataset"] == name).sum() > len(part)
        columns[f"{name} ({l} + {u})" if is_curve else str(name)] = {
            method: Best(cells[i]) if is_best[i] else cells[i]
            for i, method in part["method"].items()
        }
    table = pd.DataFrame(columns, summary["method"].unique(), dtype=object)
    notes = [f"The best is highlighted. Against {view.baseline}, {STAR}"]
    if summary.dropna(subset=view.metric)["dataset"].nunique() > 1 and len(table) > 1:
        tests = rank_tests(results, view.kind, metric=view.metric, baseline=view.baseline)
        across = {"Rank": _texts(tests.ranks, ".2f"), "p": _texts(tests.wilcoxon_p, ".3f")}
        table = pd.concat([table, pd.DataFrame(across, table.index)], axis=1)
        notes[0] += (
            " Rank is the mean over the data sets, and p is Wilcoxon's test across them, "
            "corrected likewise."
        )
        if not np.isnan(tests.friedman_p):
            notes[0] += f" Friedman's test of equal ranks: p = {tests.friedman_p:.2g}."
    title = f"{view.legend()}, with 95% intervals over {_draws(results)}"
    return Report({title: _with_methods(table.fillna(""))}, notes)


def _map(results: pd.DataFrame, view: View) -> Report:
    tables = {}
    for knob, part in results.groupby("knob", sort=False):
        summary = _summary(part, view).query("method != @BASELINE")
        gains = -loss_sign(view.metric) * view.scale() * summary["vs_twin"]
        summary = summary.assign(gain=_texts(gains, "+z.1f") + _marks(summary, "vs_twin"))
        values = part.groupby("dataset", sort=False)["value"].first()
        table = summary.pivot(index="method", columns="dataset", values="gain")
        table = table.loc[summary["method"].unique(), values.index]
        table.columns = _texts(values, "g")
        tables[f"{knob}, {_draws(part)}"] = _with_methods(table)
    legend = (
        f"{view.legend()}: what each method gains (+) or loses (-) against its supervised twin, as "
        f"the knob turns from harmless (left) to worst (right). {STAR}"
    )
    return Report(tables, [legend])


def _book(results: pd.DataFrame, view: View) -> Report:
    title = f"The book's benchmark: {results['n_labeled'].iloc[0]} labels, {_draws(results)}"
    legend = (
        "Error in % on the unlabeled rows, with one setting of each method for all sets. Published "
        "figures are from Chapelle, Schölkopf and Zien (2006), over all 12 draws."
    )
    return Report({title: _with_methods(book_table(results).apply(_texts, form=".2f"))}, [legend])


def _summary(results: pd.DataFrame, view: View) -> pd.DataFrame:
    return summarize(results, view.kind, metric=view.metric, baseline=view.baseline)


def _with_methods(table: pd.DataFrame) -> pd.DataFrame:
    return table.rename_axis(index="Method", columns=None).reset_index(allow_duplicates=True)


def _texts(values: pd.Series, form: str, before: str = "") -> pd.Series:
    return values.map(lambda value: "" if np.isnan(value) else f"{before}{value:{form}}")


def _marks(summary: pd.DataFrame, name: str) -> pd.Series:
    daggers = summary["weak_twin"].map({True: "†" * (name == "vs_twin"), False: ""})
    return daggers.mask(summary[f"{name}_p"] < 0.05, "*")


def _draws(results: pd.DataFrame) -> str:
    low, high = results.groupby("dataset")["draw"].nunique().agg(["min", "max"])
    return f"{f'{low} to ' * (low < high)}{high} draw{'s' * (high != 1)}"


def _how_fitted(results: pd.DataFrame) -> list[str]:
    """Name the commonest value of each recorded choice, and then the exceptions."""
    notes = []
    for column, title in [("preprocessing", "Preprocessing"), ("fitted_on", "Fitted on")]:
        if column not in results or not has_text(results[column]).any():
            continue
        known = results[has_text(results[column])].drop_duplicates(["method", "dataset", column])
        varies = known.groupby("method")[column].transform("nunique") > 1
        who = known["method"].mask(varies, known["method"] + " on " + known["dataset"].astype(str))
        usual, *others = known[column].value_counts().index
        exceptions = (f"; for {', '.join(who[known[column] == c].unique())}: {c}" for c in others)
        notes.append(f"{title}: {usual}{''.join(exceptions) or ', for every method'}.")
    return [" ".join(notes)] if notes else []


def _problems(results: pd.DataFrame) -> list[str]:
    notes = []
    for column, verb in [("failure", "failed"), ("warning", "warned")]:
        for method, part in results[has_text(results[column])].groupby("method", sort=False):
            total, first = (results["method"] == method).sum(), part.iloc[0]
            example = f"On {first['dataset']}: {first[column][:300]}"
            notes.append(f"{method} {verb} in {len(part)} of {total} fits. {example}")
    return notes

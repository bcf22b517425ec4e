"""AutoSSL: an ensemble of methods for every assumption, weighted by their held-out loss."""

import math
import time
import warnings
from dataclasses import KW_ONLY, dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils import Tags
from tqdm.auto import tqdm

from ..arrays import Array, Seed, Table
from ..base import SemiSupervisedClassifier, seeded_clone
from ..labels import UNLABELED, class_counts
from ..model_selection.accuracy import estimate_accuracy
from ..model_selection.held_out import OutOfFold
from ..parameters import check_choice, check_real
from ..preprocessing.scaling import AutoScaler
from ..solvers.ridge import ridge_targets, squared_loss
from ..solvers.threads import caught_warnings, own_threads
from . import candidates as catalogue
from .blend import Blend, transductive_scores
from .candidates import ASSUMPTIONS, Candidate
from .inputs import Inputs, Reader
from .probabilities import calibrate
from .problem import Problem
from .reach import Unreached
from .trials import Trial, run
from .weighting import gain_interval, weigh

#: A second stage cuts folds within folds, which takes this many labels.
SECOND_STAGE_LABELS = 10


@dataclass(eq=False, repr=False)
class AutoSSL(SemiSupervisedClassifier):
    """Fit candidates for every assumption, and weight them by their loss on held-out labels.

    X may be an unscaled array with NaN, a sparse matrix, a list of texts, or a data frame with
    categories, dates and free text.

    Parameters
    ----------
    candidates : list or dict of classifiers, optional
        Tried beside the built-in ones. A pipeline gets X as given, any other X as numbers.
    metric : "accuracy" or "balanced_accuracy", default="accuracy"
        The second is the mean of the classes' recalls, so a rare class counts as much as any. The
        probabilities are then those under equal class priors.
    text_model : str or path, optional
        A sentence model for :class:`~ssl_classic.preprocessing.TextEmbedder`, whose embeddings are
        used beside the words. By default nothing is downloaded.
    assumptions : list of str, optional
        Try only the built-in candidates for these of "none", "generative", "low density",
        "cluster" and "manifold". The baseline, softmax regression, is always tried.
    pseudo_labeling : bool or selection rule, default=False
        Add a second stage that retrains a supervised model on its pseudo-labels.
    feature_reselection : bool, default=False
        Add a second stage that retrains it on the columns that it needs.
    time_budget : float, optional
        Start no further candidate after this many seconds.
    preprocessing : "auto", None or transformer, default="auto"
        Beside an ``AutoScaler``, which is the default, other scalings of the columns are tried.
        None, or the output of any other transformer, is used as it is.
    n_jobs : int, optional
        The number of threads that fit candidates.
    random_state : int, RandomState or None, default=0
    verbose : bool, default=False

    Attributes
    ----------
    leaderboard_ : DataFrame
        Each candidate's assumption, held-out accuracy and loss, and weight; the best first.
    assumption_weights_ : dict
    estimated_accuracy_, baseline_accuracy_ : float
        The ``metric`` on the unlabeled rows, estimated from held-out labels, each under weights
        that were chosen without it. NaN if no class has two labels.
    estimated_gain_ : float
    accuracy_interval_, gain_interval_ : (float, float)
        95% intervals for the accuracy, and for that gained over the baseline.
    held_out_ : OutOfFold or None
        The probabilities of the labeled rows, each without its own label.
    class_shares_ : ndarray of shape (K,)
    unreached_ : ndarray
        The rows of groups that no label reaches. Their probabilities are nearly equal.
    encoder_ : FrameEncoder, TextVectorizer or None

    Examples
    --------
    >>> from sklearn.datasets import make_moons
    >>> from ssl_classic import hide_labels
    >>> X, y = make_moons(300, noise=0.05, random_state=0)
    >>> model = AutoSSL().fit(X, hide_labels(y, 20, random_state=0))
    >>> max(model.assumption_weights_, key=model.assumption_weights_.get), model.score(X, y)
    ('manifold', 1.0)
    """

    candidates: Any = None
    _: KW_ONLY
    metric: str = "accuracy"
    text_model: str | Path | None = None
    assumptions: list[str] | None = None
    pseudo_labeling: Any = False
    feature_reselection: bool = False
    time_budget: float | None = None
    preprocessing: Any = "auto"
    n_jobs: int | None = None
    random_state: Seed = 0
    verbose: bool = False

    _algorithm = (
        "this library's own method, with no published source: an average of supervised and "
        "semi-supervised candidates, weighted by their loss on held-out labels"
    )
    _is_published = False
    _accepts_sparse = True

    def _auto_preprocessor(self) -> AutoScaler:
        return AutoScaler(as_given=0.0)

    def _validate_X(self, X: Table, reset: bool) -> Inputs:
        if reset:
            self._check_parameters()
            self._reader = Reader(self.preprocessor_, self.text_model, self.verbose)
        inputs = self._reader.read(X, reset, self)
        if reset:
            self.encoder_, self.preprocessor_ = self._reader.encoder, self._reader.preprocessor
        return inputs

    def _preprocess(self, X: Inputs, fit_on: Any = None) -> Inputs:
        return X  # the views apply the preprocessor, to the rows that each candidate needs

    def _fit_scores(self, X: Inputs, codes: Array) -> Array:
        problem = Problem(X, codes, self.classes_, self._reader.scaler, self.random_state_)
        trials, balanced = self._run_candidates(problem), self.metric == "balanced_accuracy"
        weights, nested = weigh(trials, problem, balanced)
        members = [(w, trial) for w, trial in zip(weights, trials, strict=True) if w > 0]
        self._blend = Blend(members, problem.views)
        scores = transductive_scores(members, problem)

        self._unreached = Unreached(problem)
        is_unreached = self._unreached.among_training_rows(problem)
        self.unreached_ = np.flatnonzero(is_unreached)
        pool = problem.rows["pool"][len(problem.rows["labeled"]) :]
        known = scores[pool[:20_000] if len(pool) else problem.rows["sample"]]
        counts, shares = class_counts(codes, problem.n_classes), problem.shares(problem.main_view)
        self._calibration = calibrate(nested, problem.truth, known, counts, shares, balanced)
        self.class_shares_ = self._calibration.shares
        P = self._probabilities(scores, is_unreached)
        self._report(problem, trials, weights)
        self._estimate(problem, trials[0], self._calibration(nested), P[pool])
        return P

    def _predict_scores(self, X: Inputs) -> Array:
        rows = np.arange(X.shape[0])
        return self._probabilities(self._blend(X, rows), self._unreached(X, rows))

    def _probabilities(self, scores: Array, is_unreached: Array) -> Array:
        P = self._calibration(scores)
        P[is_unreached] = 0.01 * P[is_unreached] + 0.99 / P.shape[1]  # the best class stays best
        return P

    def _check_parameters(self) -> None:
        check_choice("metric", self.metric, ["accuracy", "balanced_accuracy"])
        if self.time_budget is not None:
            check_real("time_budget", self.time_budget, ends="(]")
        check_choice("feature_reselection", self.feature_reselection, [False, True])
        if isinstance(self.pseudo_labeling, str | float):
            raise ValueError(
                "pseudo_labeling must be True, False or a rule from ssl_classic.pseudo_labels, "
                f"got {self.pseudo_labeling!r}."
            )
        if isinstance(self.assumptions, str):
            raise ValueError(f"assumptions must be a list, such as [{self.assumptions!r}].")
        for assumption in self._assumptions():
            check_choice("Each of assumptions", assumption, ASSUMPTIONS)

    def _assumptions(self) -> list[str]:
        chosen = ASSUMPTIONS if self.assumptions is None else self.assumptions
        return [str(name).replace("_", " ") for name in chosen]

    def _run_candidates(self, problem: Problem) -> list[Trial]:
        """Return the trials, with the baseline's first."""
        deadline, seed = time.monotonic() + (self.time_budget or math.inf), self.random_state_
        own = [] if self.candidates is None else catalogue.users_own(self.candidates)
        candidates = [c._replace(model=seeded_clone(c.model, seed)) for c in own]
        candidates += catalogue.built_in(problem, self._assumptions(), seed)
        stages = self.pseudo_labeling, self.feature_reselection
        if len(problem.truth) >= SECOND_STAGE_LABELS:
            candidates += catalogue.second_stages(problem, *stages, seed)
        trials = _run_before(math.inf, catalogue.baseline(problem), problem)
        found = Parallel(self.n_jobs, require="sharedmem", return_as="generator")(
            delayed(_run_before)(deadline, candidate, problem) for candidate in candidates
        )
        for some in tqdm(found, "Candidates", len(candidates), disable=not self.verbose):
            trials += some
        if any(stages) and not any(trial.candidate.family == "second stage" for trial in trials):
            warnings.warn(
                f"The second stage was left out: it needs {SECOND_STAGE_LABELS} labels that can be "
                f"held out (there are {len(problem.truth)}) and time within time_budget.",
                stacklevel=5,
            )
        return trials

    def _report(self, problem: Problem, trials: list[Trial], weights: Array) -> None:
        m, Y = len(problem.truth) or math.nan, ridge_targets(problem.truth, problem.n_classes)
        table = pd.DataFrame(
            {
                "candidate": [t.candidate.name for t in trials],
                "assumption": [t.candidate.assumption for t in trials],
                "features": [f"{t.candidate.view}: {t.candidate.space}" for t in trials],
                "accuracy": [sum(t.held_out.argmax(axis=1) == problem.truth) / m for t in trials],
                "loss": [squared_loss(t.held_out, Y).sum() / m for t in trials],
                "weight": weights,
            }
        )
        self.leaderboard_ = table.sort_values(
            ["loss", "weight"], ascending=[True, False], ignore_index=True
        )
        self.assumption_weights_ = {
            name: float(weights[table["assumption"] == name].sum()) for name in ASSUMPTIONS
        }

    def _estimate(self, problem: Problem, baseline: Trial, held_out: Array, pool: Array) -> None:
        rows, truth, codes = problem.rows["judged"], problem.truth, problem.codes
        balanced, order = self.metric == "balanced_accuracy", np.argsort(rows)
        parts = rows[order], truth[order], held_out[order]
        self.held_out_ = OutOfFold(*parts, self.classes_, "probabilities") if len(rows) else None
        ours = estimate_accuracy(codes, rows, held_out, pool, balanced)
        self.estimated_accuracy_, self.accuracy_interval_ = ours.estimate, (ours.low, ours.high)

        scores = baseline.function(problem.spaces("sample")(problem.main_view, "features"))
        scores = scores[codes[problem.rows["sample"]] == UNLABELED]
        theirs = estimate_accuracy(codes, rows, baseline.held_out, scores, balanced)
        self.baseline_accuracy_ = theirs.estimate
        self.estimated_gain_ = ours.estimate - theirs.estimate
        are_right = (P.argmax(axis=1) == truth for P in (held_out, baseline.held_out))
        self.gain_interval_ = gain_interval(np.nan_to_num(self.estimated_gain_), *are_right)

    def _details(self) -> list[str]:
        board = self.leaderboard_.nlargest(3, "weight")
        heaviest = [f"{c.candidate} ({c.features}) {c.weight:.2f}" for c in board.itertuples()]
        return [f"Of {len(self.leaderboard_)} candidates the heaviest were {'; '.join(heaviest)}."]

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags


@own_threads()
def _run_before(deadline: float, candidate: Candidate, problem: Problem) -> list[Trial]:
    with caught_warnings() as caught:
        trials = run(candidate, problem) if time.monotonic() < deadline else []
    # Our candidates are stopped early on purpose, and all are judged by their held-out scores.
    for warning in caught if candidate.family == "user" else []:
        if not isinstance(warning, ConvergenceWarning):
            warnings.warn(warning, stacklevel=2)
    return trials

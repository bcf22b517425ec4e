import os
import subprocess
import sys
import threading
import warnings
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from joblib.externals.loky import ProcessPoolExecutor
from pandas.testing import assert_frame_equal
from sklearn import config_context
from sklearn.datasets import load_iris
from sklearn.decomposition import PCA
from sklearn.frozen import FrozenEstimator
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

from ssl_classic import GaussianEM
from ssl_classic.benchmark import compare, runner
from ssl_classic.benchmark.runner import digest

X, y = load_iris(return_X_y=True)
QUICK = {"n_draws": 3, "verbose": False}


def assert_same_numbers(first, second):
    assert_frame_equal(
        first.drop(columns="seconds"), second.drop(columns="seconds"), check_exact=True
    )


def test_the_numbers_do_not_depend_on_n_jobs():
    serial, parallel = (compare("SelfTraining", "iris", n_jobs=n, **QUICK) for n in (1, 2))
    assert_same_numbers(serial, parallel)


def test_a_methods_exit_is_a_failure_but_termination_ends_the_run():
    def exiting(status):
        return make_pipeline(FunctionTransformer(lambda _: sys.exit(status)), GaussianEM())

    assert compare(exiting("bad input"), "iris", **QUICK)["failure"][1] == "SystemExit: bad input"
    with pytest.raises(SystemExit):
        compare(exiting(143), "iris", **QUICK)


class Fits:
    """Counts the cells that are run, and can press Ctrl-C."""

    def __init__(self, run_cell):
        self.run_cell, self.count, self.stop_at = run_cell, 0, None

    def __call__(self, *cell):
        if self.count == self.stop_at:
            self.stop_at = None
            raise KeyboardInterrupt
        self.count += 1
        return self.run_cell(*cell)


@pytest.fixture
def fits(monkeypatch):
    monkeypatch.setattr(runner, "run_cell", Fits(runner.run_cell))
    return runner.run_cell


def test_an_interrupted_run_resumes(tmp_path, fits):
    fits.stop_at = 4
    with pytest.raises(KeyboardInterrupt):
        compare(GaussianEM(), (X, y), cache=tmp_path, **QUICK)
    resumed = compare(GaussianEM(), (X.copy(), y), cache=tmp_path, **QUICK)
    assert fits.count == 6
    assert_same_numbers(resumed, compare(GaussianEM(), (X, y), **QUICK))


def test_a_changed_or_damaged_cell_is_run_again(tmp_path, fits):
    def new_fits(estimator, X=X, **options):
        before = fits.count
        compare(estimator, (X, y), cache=tmp_path, n_draws=1, verbose=False, **options)
        return fits.count - before

    def after(function):
        return make_pipeline(FunctionTransformer(function), KNeighborsClassifier(1))

    def times(factor):
        return after(lambda X: X * factor)

    assert [new_fits(GaussianEM()), new_fits(GaussianEM())] == [2, 0]
    next(tmp_path.iterdir()).write_text("{")
    assert new_fits(GaussianEM()) == 1
    assert new_fits(GaussianEM(max_iter=7)) == 1
    assert new_fits(GaussianEM(), X + 1e-9) == 2
    assert new_fits(GaussianEM(), random_state=1) == 2
    assert [new_fits(times(2)), new_fits(times(2)), new_fits(times(3))] == [1, 0, 1]
    assert new_fits(after(lambda X: X + 1)) == 1


def test_a_dask_run_survives_the_death_of_a_worker(tmp_path):
    distributed = pytest.importorskip("distributed")
    calls, mark, test_process = tmp_path / "calls", tmp_path / "died", os.getpid()

    def die_once_midway(X):
        if os.getpid() != test_process:
            with open(calls, "a") as log:
                log.write(".")
            if Path(calls).stat().st_size > 6 and not mark.exists():
                mark.touch()
                os._exit(1)
        return X

    methods = [make_pipeline(FunctionTransformer(die_once_midway), GaussianEM())]
    options = {"n_draws": 6, "verbose": False}
    with (
        distributed.LocalCluster(
            n_workers=2,
            threads_per_worker=1,
            host="127.0.0.1",
            scheduler_port=0,
            dashboard_address=None,
            local_directory=str(tmp_path),
        ) as cluster,
        distributed.Client(cluster) as client,
    ):
        spread = compare(methods, (X, y), client=client, **options)
    assert mark.exists()
    assert_same_numbers(spread, compare(methods, (X, y), **options))


OWN_MODULE = """
from sklearn.neighbors import KNeighborsClassifier
SETTINGS = {"k": 1, "names": {"a", "b", "c"}}
def helper(X):
    return X * SETTINGS["k"]
class Mine(KNeighborsClassifier):
    power = 1
    def fit(self, X, y):
        return super().fit(helper(X) ** self.power, y)
"""


def test_the_digest_follows_a_users_module_and_is_the_same_in_a_new_process(tmp_path, monkeypatch):
    (tmp_path / "own_module.py").write_text(OWN_MODULE)
    monkeypatch.syspath_prepend(tmp_path)
    import own_module

    model = own_module.Mine()
    seen = [digest(model)]
    script = "import own_module; from ssl_classic.benchmark.runner import digest as d; "
    script += "print(d(own_module.Mine()))"
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)}
    again = subprocess.check_output([sys.executable, "-c", script], env=environment, text=True)
    assert again.strip() == seen[0]
    own_module.Mine.power = 2
    seen.append(digest(model))
    own_module.SETTINGS["k"] = 2
    seen.append(digest(model))
    own_module.helper = lambda X: X
    seen.append(digest(model))
    seen += [digest(FrozenEstimator(PCA(1).fit(rows))) for rows in (X, X[:50])]
    assert len(set(seen)) == 6


def test_a_model_that_cannot_be_hashed_is_run_every_time(tmp_path):
    lock = threading.Lock()
    model = make_pipeline(FunctionTransformer(lambda X: X * lock.locked() + X), GaussianEM())
    with pytest.warns(UserWarning, match="GaussianEM is not cached"):
        results = compare(model, (X, y), cache=tmp_path, **QUICK)
    assert results["transductive_error"].count() == 6
    assert len(list(tmp_path.iterdir())) == 3


def test_warnings_go_to_their_own_fit_on_threads():
    both_started = threading.Barrier(2, timeout=30)

    class Talker(KNeighborsClassifier):
        def fit(self, X, y):
            super().fit(X, y)
            if -1 in y:
                both_started.wait()
                if self.n_neighbors == 1:
                    warnings.warn("one neighbour", stacklevel=1)
                both_started.wait()
            return self

    filters = list(warnings.filters)
    with ThreadPoolExecutor(2) as pool:
        results = compare([Talker(1), Talker(2)], (X, y), client=pool, **QUICK)
    assert results["warning"].tolist() == ["", "UserWarning: one neighbour", ""] * 3
    assert warnings.filters == filters


SHIFTY = """
from sklearn import get_config
from sklearn.dummy import DummyClassifier
SETTINGS = {"shift": 0}
class Shifty(DummyClassifier):
    answer = 0
    def predict(self, X):
        shift = SETTINGS["shift"] + (get_config()["working_memory"] == 7)
        return [self.answer + shift] * len(X)
"""


@pytest.mark.parametrize("way", ["n_jobs", "processes", "threads"])
def test_workers_run_the_model_as_it_is_now_and_leave_it_alone(tmp_path, monkeypatch, way):
    (tmp_path / "shifty.py").write_text(SHIFTY)
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.delitem(sys.modules, "shifty", raising=False)
    import shifty

    pools = {"processes": ProcessPoolExecutor, "threads": ThreadPoolExecutor}
    options = {"client": pools[way](2)} if way in pools else {"n_jobs": 2}
    data, predict = (X[:120], np.repeat([0, 1, 2, 3], [60, 30, 20, 10])), shifty.Shifty.predict

    def accuracy(**options):
        results = compare(shifty.Shifty(), data, n_draws=1, test_size=0, verbose=False, **options)
        return 1 - results["transductive_error"][1]

    def check(share):
        assert accuracy(cache=tmp_path / "cache", **options) == accuracy()
        assert accuracy() == pytest.approx(share, abs=0.03)

    check(1 / 2)
    shifty.Shifty.answer = 1
    check(1 / 4)
    shifty.SETTINGS["shift"] = 1
    check(1 / 6)
    with config_context(working_memory=7):
        check(1 / 12)
    assert shifty.Shifty.predict is predict

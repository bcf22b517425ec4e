"""Every public estimator with its main variants, and a problem that each of them can solve."""

import numpy as np

from ssl_classic.graph import FullGraph, KNNGraph, RadiusGraph
from tests.estimators import NAMES, build

OPTIONS = [
    ("ClusterKernel", "kernel", ["linear", "components", "clusters", "rbf"]),
    ("GaussianEM", "covariance_type", ["full", "diag", "spherical"]),
    ("GaussianEM", "n_components_per_class", [2]),
    ("GraphPropagation", "graph", [FullGraph(), RadiusGraph(), KNNGraph(mutual=True)]),
    ("GraphPropagation", "smoothness", [0.1]),
    ("LaplacianRLS", "kernel", ["linear"]),
    ("OnlineClassifier", "algorithm", ["perceptron", "cw", "alma", "kernel_pa"]),
    ("TransductiveSVM", "kernel", ["rbf"]),
    ("UncertaintyAwareSelfTraining", "kernel", ["linear"]),
]
VARIANTS = {name: (name, {}) for name in NAMES} | {
    f"{name}({parameter}={value})": (name, {parameter: value})
    for name, parameter, values in OPTIONS
    for value in values
}


def build_variant(variant):
    name, parameters = VARIANTS[variant]
    return build(name).set_params(**parameters)


def easy_problem(variant, n_labels=3):
    """Three distant blobs of positive numbers, whose first rows are labeled: (X, y, y_true)."""
    y_true = np.arange(15 if variant.startswith("Exact") else 60) % 3
    X = 4 + 12 * np.eye(3)[y_true] + np.random.default_rng(0).uniform(-1, 1, (len(y_true), 3))
    return X, np.where(np.arange(len(X)) < 3 * n_labels, y_true, np.nan), y_true

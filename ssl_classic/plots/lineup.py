"""The six methods as the overview pictures show them."""

from typing import Any

import ssl_classic


def six_methods() -> dict[str, Any]:
    """Return them with their defaults, seeded, under names short enough for a panel."""
    return {
        "Gaussian EM": ssl_classic.GaussianEM(random_state=0),
        "Self-training": ssl_classic.SelfTraining(random_state=0),
        "Entropy": ssl_classic.EntropyRegularizedLogisticRegression(),
        "Transductive SVM": ssl_classic.TransductiveSVM(random_state=0),
        "Cluster-then-label": ssl_classic.ClusterThenLabel(random_state=0),
        "Propagation": ssl_classic.GraphPropagation(),
    }

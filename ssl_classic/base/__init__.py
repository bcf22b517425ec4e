"""The one interface that every method shares."""

from .classifier import ScoreKind, SemiSupervisedClassifier
from .iterative import IterativeClassifier
from .wrapper import WrapperMixin, class_scores, score_kind, seeded_clone

__all__ = [
    "IterativeClassifier",
    "ScoreKind",
    "SemiSupervisedClassifier",
    "WrapperMixin",
    "class_scores",
    "score_kind",
    "seeded_clone",
]

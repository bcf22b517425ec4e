"""Honest tuning with few labels: folds, scores, ensembles and feature selection."""

from .encoding import FrameEncoder
from .folds import LabeledKFold, labeled_scorer
from .held_out import OutOfFold, out_of_fold

__all__ = ["FrameEncoder", "LabeledKFold", "OutOfFold", "labeled_scorer", "out_of_fold"]

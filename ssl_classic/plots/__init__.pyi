from .results import plot_assumption_map as plot_assumption_map
from .results import plot_comparison as plot_comparison
from .results import plot_learning_curve as plot_learning_curve
from .results import plot_results as plot_results

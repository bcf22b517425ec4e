from . import benchmark as benchmark
from . import calibration as calibration
from . import datasets as datasets
from . import graph as graph
from . import model_selection as model_selection
from . import plots as plots
from . import preprocessing as preprocessing
from . import pseudo_labels as pseudo_labels
from .auto.auto_ssl import AutoSSL as AutoSSL
from .auto.suggest import suggest_labels as suggest_labels
from .base import IterativeClassifier as IterativeClassifier
from .base import SemiSupervisedClassifier as SemiSupervisedClassifier
from .base import SemiSupervisedRegressor as SemiSupervisedRegressor
from .base.description import describe as describe
from .class_shares.estimate import estimate_class_shares as estimate_class_shares
from .hiding import hide_labels as hide_labels
from .methods.cluster.cluster_kernel import ClusterKernel as ClusterKernel
from .methods.cluster.cluster_then_label import ClusterThenLabel as ClusterThenLabel
from .methods.cluster.seeded_kmeans import SeededKMeans as SeededKMeans
from .methods.disagreement.co_forest import CoForest as CoForest
from .methods.disagreement.co_regressor import CoRegressor as CoRegressor
from .methods.disagreement.co_training import CoTraining as CoTraining
from .methods.disagreement.tri_training import TriTraining as TriTraining
from .methods.generative.gaussian_em import GaussianEM as GaussianEM
from .methods.generative.multinomial_em import MultinomialEM as MultinomialEM
from .methods.low_density.entropy import (
    EntropyRegularizedLogisticRegression as EntropyRegularizedLogisticRegression,
)
from .methods.low_density.exact_tsvm import ExactTransductiveSVM as ExactTransductiveSVM
from .methods.low_density.tsvm import TransductiveSVM as TransductiveSVM
from .methods.positive_unlabeled import PositiveUnlabeled as PositiveUnlabeled
from .methods.safe.implicit_least_squares import (
    ImplicitlyConstrainedLeastSquares as ImplicitlyConstrainedLeastSquares,
)
from .methods.self_training.online import OnlineClassifier as OnlineClassifier
from .methods.self_training.self_training import SelfTraining as SelfTraining
from .methods.self_training.uncertainty import (
    UncertaintyAwareSelfTraining as UncertaintyAwareSelfTraining,
)
from .methods.smoothness.graph_regressor import GraphRegressor as GraphRegressor
from .methods.smoothness.laplacian_rls import LaplacianRLS as LaplacianRLS
from .methods.smoothness.laplacian_rls import LaplacianRLSRegressor as LaplacianRLSRegressor
from .methods.smoothness.laplacian_svm import LaplacianSVM as LaplacianSVM
from .methods.smoothness.mincut import GraphMincut as GraphMincut
from .methods.smoothness.poisson import PoissonLearning as PoissonLearning
from .methods.smoothness.poisson_mbo import PoissonMBO as PoissonMBO
from .methods.smoothness.propagation import GraphPropagation as GraphPropagation
from .methods.smoothness.smooth_mlp import SmoothMLP as SmoothMLP
from .methods.smoothness.spreading import GraphSpreading as GraphSpreading
from .methods.softmax_regression import SoftmaxRegression as SoftmaxRegression
from .methods.supervised import LabeledOnly as LabeledOnly
from .methods.supervised import supervised_twin as supervised_twin

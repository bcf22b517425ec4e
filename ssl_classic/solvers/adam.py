"""Adam (Kingma and Ba 2015): stochastic gradient descent with a step size for each weight."""

import numpy as np

from ..arrays import Array


class Adam:
    """Updates a list of arrays in place."""

    def __init__(self, weights: list[Array], rate: float) -> None:
        self.weights, self.rate, self._steps = weights, rate, 0
        self._means = [np.zeros_like(w) for w in weights]
        self._squares = [np.zeros_like(w) for w in weights]

    def step(self, gradients: list[Array]) -> None:
        """Move against the gradients, which are overwritten."""
        self._steps += 1
        rate = self.rate * (1 - 0.99**self._steps) ** 0.5 / (1 - 0.9**self._steps)
        for w, g, mean, square in zip(
            self.weights, gradients, self._means, self._squares, strict=True
        ):
            g += 1e-12  # keeps the averages of a dead unit from decaying into denormal numbers
            mean += 0.1 * (g - mean)
            g *= g
            square += 0.01 * (g - square)
            np.sqrt(square, out=g)
            g += 1e-8
            w -= np.divide(mean, g, out=g) * rate

"""MLFE's third step: multi-output support vector regression with a Gaussian kernel."""

from dataclasses import dataclass

import numpy as np
from scipy import linalg
from sklearn.metrics.pairwise import euclidean_distances

from mldf._inputs import Matrix

_EPSILON = 0.001
_JITTER = 1e-8  # duplicate rows make the kernel singular
_MAX_ITERATIONS, _TOLERANCE = 200, 1e-3


@dataclass(frozen=True)
class KernelModel:
    """f(x) = K(x, landmarks) coef + intercept."""

    landmarks: Matrix
    width: float
    coef: np.ndarray
    intercept: np.ndarray

    def outputs(self, X: Matrix) -> np.ndarray:
        return _kernel(X, self.landmarks, self.width) @ self.coef + self.intercept


def _kernel(X: Matrix, landmarks: Matrix, width: float) -> np.ndarray:
    exponent = euclidean_distances(X, landmarks, squared=True)
    exponent *= -0.5 / width**2
    return np.exp(exponent, out=exponent)


def fit_kernel_model(
    X: Matrix,
    landmarks: Matrix,
    enriched: np.ndarray,
    weight: np.ndarray,
    beta1: float,
    beta2: float,
) -> KernelModel:
    """Minimise ½ tr(BᵀKB) + Σᵢ weightᵢ (β₁ (|uᵢ - fᵢ| - ε)₊² + β₂ Σⱼ max(0, -yᵢⱼ fᵢⱼ)).

    With X as the landmarks this is the exact problem, and with fewer Nyström's approximation.
    The first loss is minimised by reweighted least squares. The hinge has a kink at which that
    stalls, so ADMM splits the losses from the kernel: every round is then the same ridge
    regression, factorised once, and a closed-form step per row.
    """
    n_landmarks = landmarks.shape[0]
    n_pairs = max(n_landmarks * (n_landmarks - 1), 1)
    width = float(euclidean_distances(landmarks).sum() / n_pairs) or 1.0
    root = linalg.cholesky(
        _kernel(landmarks, landmarks, width) + _JITTER * np.eye(n_landmarks), lower=True
    )
    # In these features, tr(BᵀKB) is the plain ridge penalty.
    features = linalg.solve_triangular(
        root, _kernel(X, landmarks, width).T, lower=True, overwrite_b=True
    ).T
    centre = features.mean(axis=0)
    features -= centre
    rho = float(4 * (beta1 + beta2) * weight.mean())
    ridge = linalg.cho_factor(features.T @ features + np.eye(n_landmarks) / rho)
    inverse = linalg.cho_solve(ridge, np.eye(n_landmarks)).astype(np.float32)
    features = features.astype(np.float32)

    signs = np.sign(enriched)
    weight = weight.astype(np.float32)[:, None]
    wanted, dual = enriched, np.zeros_like(enriched)
    for _ in range(_MAX_ITERATIONS):
        goal = wanted - dual
        level = goal.mean(axis=0)
        slopes = inverse @ (features.T @ (goal - level))
        fitted = features @ slopes + level
        distance = np.linalg.norm(enriched - fitted, axis=1, keepdims=True)
        pull = 2 * beta1 * weight * (1 - _EPSILON / np.maximum(distance, _EPSILON))
        margin = signs * (pull * enriched + rho * (fitted + dual)) / (pull + rho)
        margin += np.clip(-margin, 0, beta2 * weight / (pull + rho))
        previous, wanted = wanted, signs * margin
        dual += fitted - wanted
        change = max(np.linalg.norm(fitted - wanted), np.linalg.norm(wanted - previous))
        if change <= _TOLERANCE * np.linalg.norm(enriched):
            break
    coef = linalg.solve_triangular(root, slopes, lower=True, trans="T")
    return KernelModel(landmarks, width, coef, level - centre @ slopes)

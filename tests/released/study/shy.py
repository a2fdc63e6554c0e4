"""A user's own estimator, in the working folder."""

import numpy as np


class Shy:
    def fit(self, X, Y):
        self.shares = Y.mean(axis=0) / 2
        return self

    def predict_proba(self, X):
        return np.tile(self.shares, (X.shape[0], 1))

"""The methods that the study compares MLDF with, as scikit-learn estimators."""

from mldf.baselines.dbpnn.estimator import DBPNN
from mldf.baselines.ecc import ECC
from mldf.baselines.mlfe.estimator import MLFE
from mldf.baselines.rakel import RAkEL

__all__ = ["DBPNN", "ECC", "MLFE", "RAkEL"]

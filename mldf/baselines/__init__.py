"""The methods that the study compares MLDF with, as scikit-learn estimators."""

from mldf.baselines._dbpnn import DBPNN
from mldf.baselines._ecc import ECC
from mldf.baselines._mlfe import MLFE
from mldf.baselines._rakel import RAkEL

__all__ = ["DBPNN", "ECC", "MLFE", "RAkEL"]

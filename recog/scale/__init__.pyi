from .calls import decide as decide
from .calls import fit as fit
from .calls import predict as predict
from .calls import predict_proba as predict_proba

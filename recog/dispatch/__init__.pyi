from .active import worth_labelling as worth_labelling
from .cascade import Cascade as Cascade
from .dispatcher import Dispatcher as Dispatcher
from .frozen import Frozen as Frozen
from .postprocessed import Postprocessed as Postprocessed
from .recognizer import Recognizer as Recognizer
from .rejector import Rejector as Rejector
from .risk import MinimumRisk as MinimumRisk

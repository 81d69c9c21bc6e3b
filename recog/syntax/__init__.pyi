from .derivations import Edit as Edit
from .derivations import Repair as Repair
from .explaining import ParseError as ParseError
from .features import GrammarFeatures as GrammarFeatures
from .finding import Match as Match
from .grammar import Grammar as Grammar
from .learning.learner import GrammarLearner as GrammarLearner
from .scoring import CaseWarning as CaseWarning

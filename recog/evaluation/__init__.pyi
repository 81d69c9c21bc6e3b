from .auditing import audit as audit
from .checking import check as check
from .curves import LearningCurve as LearningCurve
from .curves import learning_curve as learning_curve
from .findings import Audit as Audit
from .metrics import Evaluation as Evaluation
from .validation import cross_validate as cross_validate
from .validation import evaluate as evaluate

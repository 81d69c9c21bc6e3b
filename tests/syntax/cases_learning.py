import recog
from tests.conformance.case import Case
from tests.features.cases import strings

CASES = [Case(lambda: recog.GrammarLearner(resolution=0.5), strings)]

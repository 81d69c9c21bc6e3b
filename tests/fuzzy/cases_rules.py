import recog
from tests.conformance.case import Case

CASES = [Case(lambda: recog.load("recog:iris.rules"))]

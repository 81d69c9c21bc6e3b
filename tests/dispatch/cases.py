import recog
from tests.conformance.case import Case, iris

FOLDS = {
    f"check_sample_weight_equivalence_on_{form}_data": "Repeated rows fall into different folds."
    for form in ("dense", "sparse")
}


CASES = [
    Case(lambda: recog.Dispatcher({"a": recog.Linear(), "b": recog.GaussianBayes()}), iris, FOLDS),
    Case(lambda: recog.Cascade([recog.GaussianBayes(), recog.Linear()], min_confidence=0.9)),
    Case(lambda: recog.Rejector(recog.Linear(), min_confidence=0.1)),
    Case(lambda: recog.MinimumRisk(recog.Linear())),
    Case(lambda: recog.Recognizer(recog.Linear())),
    Case(lambda: recog.Postprocessed(recog.Linear(), {})),
    Case(lambda: recog.Frozen(recog.Linear())),
]

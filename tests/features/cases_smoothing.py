import numpy as np

import recog
from tests.conformance.case import Case

CASES = [
    Case(recog.SmoothSequence),
    Case(recog.SmoothPixels),
    Case(recog.RemoveOutliers),
    Case(recog.Pixels, lambda: (np.arange(12).reshape(3, 4), None)),
]

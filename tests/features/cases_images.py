import numpy as np

import recog
from tests.conformance.case import Case
from tests.features.images.pictures import ARROW, DART, polygon


def silhouettes():
    images = [polygon(shape, 12, 30 * turn) for shape in (ARROW, DART) for turn in range(12)]
    return np.array(images), np.repeat(["arrow", "dart"], 12)


def scene():
    images, labels = silhouettes()
    return np.hstack(images), labels


CASES = [
    Case(recog.ShapeFeatures, silhouettes),
    Case(recog.HOG, silhouettes),
    Case(recog.ChainCode, silhouettes),
    Case(recog.DenoiseImage, silhouettes),
    Case(recog.ThresholdImage, silhouettes),
    Case(recog.NormalizeImage, silhouettes),
    Case(recog.SceneObjects, scene),
]

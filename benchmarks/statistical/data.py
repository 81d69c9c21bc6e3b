"""The data sets, each with its published split."""

from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd


class Split(NamedTuple):
    train: np.ndarray
    labels: np.ndarray
    test: np.ndarray
    truth: np.ndarray


def _split(frame: pd.DataFrame, labels: pd.Series, is_train: pd.Series) -> Split:
    rows, codes = frame.to_numpy(float), pd.factorize(labels, sort=True)[0]
    mask = is_train.to_numpy()
    return Split(rows[mask].copy("C"), codes[mask], rows[~mask].copy("C"), codes[~mask])


@cache
def statlog(reference: Path, name: str) -> Split:
    frame = pd.read_csv(reference / "statlog" / f"{name}.csv.gz")
    return _split(frame.drop(columns=["label", "split"]), frame.label, frame.split == "train")


def vowel(reference: Path) -> Split:
    frame = pd.read_csv(reference / "vowel.csv")
    return _split(frame.filter(like="x."), frame.y, frame.is_train == 1)


def generated(rows: int, columns: int, classes: int = 6) -> Split:
    """Overlapping normal classes, with as many test rows as training rows."""
    random = np.random.default_rng(0)
    codes = random.integers(classes, size=2 * rows)
    centres = random.normal(size=(classes, columns)) * 3 / np.sqrt(columns)
    points = centres[codes] + random.normal(size=(2 * rows, columns))
    return Split(points[:rows], codes[:rows], points[rows:], codes[rows:])

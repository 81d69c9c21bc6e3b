import numpy as np
import pandas as pd
import pytest

from recog import RecogError
from recog.core.folds import assign_folds
from recog.core.labels import encode_labels, labels_at, match_labels, respell, unite


@pytest.mark.parametrize(
    "y", [["b", None, "NA"], ["b", np.nan, "NA"], ["b", " ", "NA"], pd.array(["b", pd.NA, "NA"])]
)
def test_unlabelled_rows(y):
    classes, codes = encode_labels(y)
    assert (classes.tolist(), codes.tolist()) == (["NA", "b"], [1, -1, 0])


def test_matching_is_by_name():
    assert match_labels([8, "7.0", "007"], ["7", "8"]).tolist() == [1, 0, -1]
    assert match_labels(["a", "A"], ["A"]).tolist() == [-1, 0]
    assert match_labels(["ab"], ["AB", "Ab"]).tolist() == [-1]


def test_the_data_gives_spelling_and_type():
    assert respell(np.array(["8", "9"]), np.array([8]), "it").tolist() == [8, 9]
    assert respell(np.array(["ei", "x"]), np.array(["EI"]), "it").tolist() == ["EI", "x"]
    assert unite(np.array([10]), [np.array(["2", "10"])]).tolist() == [2, 10]
    with pytest.raises(RecogError, match="shares no class"):
        respell(np.array(["a"]), np.array(["b"]), "it")


@pytest.mark.parametrize(
    ("classes", "expected"),
    [
        (np.array(["a", "b"]), "reject"),
        (np.array(["a", "reject"]), "reject_"),
        (np.array([0, 255], np.uint8), -1),
        (np.array([-1, 1]), -2),
        (np.array([False, True]), -1),
    ],
)
def test_the_reject_label_is_whole_and_never_a_class(classes, expected):
    assert labels_at(classes, np.array([1, -1])).tolist() == [classes[1], expected]


def test_folds_keep_groups_whole_and_share_out_classes():
    random = np.random.default_rng(0)
    codes, groups = random.integers(-1, 3, 300), random.integers(0, 40, 300)
    folds = assign_folds(codes, groups, 5, seed=1)
    assert all(len(set(folds[groups == group])) == 1 for group in set(groups))
    folds = assign_folds(codes, np.arange(300), 5, seed=1)
    assert all(np.ptp(np.bincount(folds[codes == code])) <= 1 for code in range(3))

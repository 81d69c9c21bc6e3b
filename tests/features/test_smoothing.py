import numpy as np
import pytest

from recog import (
    Evidence,
    LimitError,
    RecogError,
    RemoveOutliers,
    SmoothPixels,
    SmoothSequence,
    Table,
)

CLASSES = np.array(list("abc"))


def evidence_of(text):
    """Full support for each letter; a dot abstains."""
    return Evidence.detecting(CLASSES, 1.0 * (np.array(list(text), str)[:, None] == CLASSES))


def revised(step, text, **columns):
    decision = step.revise(
        evidence_of(text), Table.of({"at": range(len(text)), **columns})
    ).decision()
    return "".join(np.where(decision.rejected, ".", decision.labels))


def revised_picture(step, picture):
    """The same for lines of text, in which a space is not a pixel."""
    cells = np.array([list(line) for line in picture])
    y, x = np.nonzero(cells != " ")
    cells[y, x] = list(revised(step, "".join(cells[y, x]), x=x - 7, y=y + 1000))
    return ["".join(line) for line in cells]


def random_evidence(random, count):
    return Evidence.detecting(
        CLASSES, random.random((count, 3)) * (random.random((count, 1)) > 0.2)
    )


def assert_weighted_mean(result, evidence, weights):
    weights = weights * ~evidence.abstained
    kept = ~evidence.abstained
    weights = weights[kept] / weights[kept].sum(axis=1, keepdims=True)
    np.testing.assert_allclose(result.support[kept], weights @ evidence.support, atol=1e-6)
    np.testing.assert_allclose(result.other[kept], weights @ evidence.other, atol=1e-6)
    assert (result.abstained == evidence.abstained).all()


def test_a_sequence_is_averaged_over_a_window_of_time_within_each_group():
    random = np.random.default_rng(0)
    ticks, group = random.integers(0, 100, 200), random.choice(["p", "q"], 200)
    evidence = random_evidence(random, 200)
    step = SmoothSequence(0.3, time="t", group="who")
    result = step.revise(evidence, Table.of({"t": ticks * 0.1, "who": group}))
    assert_weighted_mean(
        result, evidence, (abs(ticks - ticks[:, None]) <= 3) & (group == group[:, None])
    )


def test_pixels_are_averaged_under_a_gaussian_within_each_group():
    random = np.random.default_rng(0)
    z, y, x = np.unravel_index(random.permutation(2 * 9 * 12)[:150], (2, 9, 12))
    evidence = random_evidence(random, 150)
    result = SmoothPixels(group="z").revise(evidence, Table.of({"x": x, "y": y, "z": z}))
    dx, dy = abs(x - x[:, None]), abs(y - y[:, None])
    weights = np.exp(-(dx**2 + dy**2) / 2) * (dx <= 3) * (dy <= 3) * (z == z[:, None])
    assert_weighted_mean(result, evidence, weights)


@pytest.mark.parametrize(
    ("step", "text", "expected"),
    [
        (SmoothSequence(1, method="vote"), "aabaaccc", "aaaaaccc"),
        (SmoothSequence(1, method="vote"), "abc", "abc"),
        (SmoothSequence(1), "aa.aa", "aa.aa"),
        (SmoothSequence(1, fill=True), "a.a...b", "aaaa.bb"),
        (RemoveOutliers(3), "aaabbaaacccc", "aaaaaaaacccc"),
        (RemoveOutliers(2), "baa.c.aa", "aaa...aa"),
        (RemoveOutliers(2), "aabcc", "aa.cc"),
        (RemoveOutliers(2, action="reject"), "aabaa", "aa.aa"),
        (RemoveOutliers(2), "...", "..."),
        (RemoveOutliers(2), "", ""),
        (SmoothSequence(), "", ""),
    ],
)
def test_sequences(step, text, expected):
    assert revised(step, text) == expected


def test_runs_follow_time_and_end_with_their_group():
    assert revised(RemoveOutliers(time="t"), "abab", t=[0, 5, 1, 6]) == "abab"
    assert revised(RemoveOutliers(group="g"), "aabbaa", g=list("pppqqq")) == "aaaaaa"


def test_small_patches_go_and_a_diagonal_line_stays():
    picture = ["baaaaa  c", "abacca   ", "aabaaa bb", "aaab.a bb"]
    expected = ["baaaaa  .", "abaaaa   ", "aabaaa bb", "aaab.a bb"]
    assert revised_picture(RemoveOutliers(3, position=["x", "y"]), picture) == expected


@pytest.mark.parametrize(
    ("step", "columns", "error", "message"),
    [
        (SmoothPixels(), {"x": [1, 1], "y": [2, 2]}, RecogError, "Two rows have the same"),
        (SmoothPixels(), {"x": [1, 1.5], "y": [2, 2]}, RecogError, "whole numbers"),
        (SmoothPixels(), {"x": [0, 1e9], "y": [0, 1e9]}, LimitError, "limit"),
        (SmoothPixels(), {"x": [0, 1]}, RecogError, 'no column "y"'),
        (SmoothPixels(position="x"), {"x": [0, 1]}, RecogError, "position must list"),
        (SmoothSequence(time="t"), {"t": [1, None]}, RecogError, 'Column "t", row 1'),
        (SmoothSequence(method="median"), {}, RecogError, "method must be"),
        (RemoveOutliers(time="t", position=["x"]), {}, RecogError, "not both"),
    ],
)
def test_mistakes_name_their_cause(step, columns, error, message):
    with pytest.raises(error, match=message):
        revised(step, "ab", **columns)

import numpy as np
import pandas as pd
import pytest
from scipy import signal, stats

import recog
from recog import (
    Bursts,
    Directions,
    Filter,
    Levels,
    Resample,
    Slopes,
    Spectrum,
    Statistics,
    Traces,
    Windows,
)


@pytest.fixture
def rows():
    rng = np.random.default_rng(2)
    return [rng.normal(3, 2, length) for length in rng.integers(20, 26, 30)]


def test_statistics_agree_with_scipy(rows):
    expected = [
        [
            *(len(x), x.mean(), x.std(), np.sqrt(np.mean(x**2)), x.min(), x.max(), np.ptp(x)),
            *(np.median(x), stats.iqr(x), stats.skew(x), stats.kurtosis(x)),
            np.polyfit(range(len(x)), x, 1)[0],
            np.abs(np.diff(x)).mean(),
            np.mean((x[1:] > x.mean()) != (x[:-1] > x.mean())),
            np.abs(x - x.mean()).argmax() / (len(x) - 1),
        ]
        for x in rows
    ]
    np.testing.assert_allclose(Statistics().transform(rows), expected)


def test_statistics_of_constant_missing_and_empty_signals():
    measures = Statistics(["std", "skew", "kurtosis", "median"])
    found = measures.transform([[0.1] * 7, [5], [1, np.nan, 2], [1, np.inf], [], None])
    assert found[:2].tolist() == [[0, 0, 0, 0.1], [0, 0, 0, 5]]
    assert np.isnan(found[2:]).all()


def test_channels_are_named_and_kept_apart():
    block = np.random.default_rng(0).normal(size=(4, 9, 2))
    table = Statistics(["min", "max"], channels=["x", "y"]).extract(block)
    assert table.names == ("x.min", "x.max", "y.min", "y.max")
    assert np.array_equal(table["y.min"], block[:, :, 1].min(axis=1))
    with pytest.raises(recog.RecogError, match="2 channel"):
        Statistics().extract(block)


def test_a_wide_table_is_a_signal_a_row():
    frame = pd.DataFrame({"t0": [1, 2], "t1": [3, 6]})
    assert Statistics("mean").transform(frame).tolist() == [[2], [4]]


def test_spectrum_agrees_with_the_periodogram(rows):
    for row, found in zip(rows, Spectrum([0, 10, 60], rate=100).transform(rows), strict=True):
        hertz, density = signal.periodogram(row, 100, "hann")
        power, low = density * hertz[1], hertz < 10 - 1e-9
        bands = [power[low].sum(), power[~low].sum()]
        np.testing.assert_allclose(
            found, [*bands, hertz[power.argmax()], power @ hertz / power.sum()]
        )


def test_resample_averages_or_interpolates(rows):
    means = [row[:20].reshape(5, 4).mean(axis=1) for row in rows]
    np.testing.assert_allclose(Resample(5).transform([row[:20] for row in rows]), means)
    lines = [np.interp(np.linspace(0, len(row) - 1, 40), range(len(row)), row) for row in rows]
    np.testing.assert_allclose(Resample(40).transform(rows), lines)


def test_filter_keeps_its_band_in_place_and_gaps_as_gaps():
    time = np.arange(4000) / 200
    wanted = np.sin(2 * np.pi * 5 * time)
    mixed = 7 + wanted + np.sin(2 * np.pi * 0.1 * time) + np.sin(2 * np.pi * 60 * time)
    mixed[100] = np.nan
    (found,) = Filter(1, 20, rate=200).extract([mixed])["filtered"]
    assert np.flatnonzero(np.isnan(found)).tolist() == [100]
    np.testing.assert_allclose(found[400:-400], wanted[400:-400], atol=0.01)


def test_filter_takes_very_short_signals():
    found = Filter(high=0.1).extract([[2.0], [2.0, 2.0], []])["filtered"]
    np.testing.assert_allclose(np.concatenate(found), [2, 2, 2])


def test_slopes_agree_with_a_loop(rows):
    def symbol(change):
        return "f" if abs(change) <= 0.5 else "duDU"[int(change > 0) + 2 * int(abs(change) > 2)]

    means = [row[: len(row) // 2 * 2].reshape(-1, 2).mean(axis=1) for row in rows]
    expected = ["".join(map(symbol, np.diff(mean))) for mean in means]
    assert Slopes([0.5, 2], step=2).extract(rows)["slopes"] == expected


def test_slopes_are_symmetric_and_mark_missing_samples():
    assert Slopes(1).extract([[0, 1, 0, np.nan, 0, 2], [1]])["slopes"] == ["ff??u", ""]
    assert Slopes(step=9).extract([[0, 1]])["slopes"] == [""]


def test_levels_ignore_gain_and_offset(rows):
    edges = stats.norm.ppf([0.25, 0.5, 0.75])
    expected = ["".join("abcd"[at] for at in np.digitize(stats.zscore(row), edges)) for row in rows]
    assert Levels().extract([row * 1e-6 + 5 for row in rows])["levels"] == expected
    assert Levels(3).extract([[0.1] * 3, [0, np.nan, 1]])["levels"] == ["bbb", "a?c"]


def test_directions_ignore_speed_size_and_neighbours():
    square = np.array([(0, 0), (1, 0), (1, 1), (0, 1), (0, 0)])
    dawdling = np.array([(0, 0), (0, 0), (0.1, 0), (1, 0), (1, 1), (0, 1), (0, 0)])
    found = Directions(length=8).extract([square * 1e9, square * 1e-9, dawdling, square * 0, []])
    assert found["directions"] == ["00224466"] * 3 + ["", ""]
    assert Directions(4, step=0.5, y_down=True).extract([square])["directions"] == ["00332211"]


def test_directions_leave_out_the_jump_of_a_lifted_pen():
    cross = [(0, 1), (2, 1), (np.nan, np.nan), (1, 2), (1, 0)]
    assert Directions(length=4).extract([cross])["directions"] == ["0066"]


def test_windows_do_not_drift_and_keep_labels():
    raw = {"x": np.arange(100.0), "y": np.zeros(100), "label": ["sit"] * 50 + ["run"] * 50}
    table = Windows(1, step=0.25, rate=10, keep=["label"]).split(raw)
    assert table["sample"][[0, 4, -1]].tolist() == [0, 10, 90]
    assert table["wave"].shape == (37, 10, 2)
    assert np.array_equal(table["wave"][:, 0, 0], table["sample"])
    assert table["label"] == ["sit"] * 18 + ["run"] * 19
    assert len(Windows(200).split(raw["x"])) == 0


def test_bursts_are_found_in_noise_and_not_made_of_it():
    rng = np.random.default_rng(0)
    noise = rng.normal(5, 0.02, 20_000)
    assert len(Bursts(0.2, rate=1000).split(noise)) == 0
    for start, stop, gain in [(2000, 2500, 1), (2600, 3000, 1), (9000, 9800, 0.4)]:
        noise[start:stop] += rng.normal(0, gain, stop - start)
    table = Bursts(0.2, rate=1000).split(noise)
    np.testing.assert_allclose(table["time"], [2, 9], atol=0.05)
    np.testing.assert_allclose(table["duration"], [1, 0.8], atol=0.1)


def test_traces_gather_scattered_rows_by_several_keys():
    raw = {"who": list("babab"), "take": [1, 1, 1, 1, 2], "x": [1, 2, 3, 4, 5], "y": list("pqpqr")}
    table = Traces(["who", "take"], keep=["y", "absent"]).split(raw)
    assert [wave.tolist() for wave in table["wave"]] == [[1, 3], [2, 4], [5]]
    assert (table["who"], table["y"]) == (list("bab"), list("pqr"))


@pytest.mark.parametrize(
    ("model", "data", "message"),
    [
        (Statistics(["maen"]), [[1]], 'Did you mean "mean"'),
        (Statistics(), [1.0, 2.0], r"Pass one signal as \[signal\]"),
        (Statistics(), ["abc"], "not a signal"),
        (Filter(high=40), [[1]], 'Is "rate" right'),
        (Filter(9, 3, rate=100), [[1]], "high end"),
        (Spectrum([8, 4], rate=100), [[1]], "rising order"),
        (Slopes([1, 2, 3]), [[1]], "7 characters"),
        (Slopes(), np.zeros((1, 4, 2)), "channel must be"),
        (Directions(), [[1, 2, 3]], "2 are expected"),
    ],
)
def test_mistakes_are_named(model, data, message):
    with pytest.raises(recog.RecogError, match=message):
        model.extract(data)


def test_filter_gives_a_row_the_same_answer_in_any_batch():
    block, band_pass = np.random.default_rng(0).normal(size=(40, 30, 2)), Filter(0.05, 0.2)
    alone = [band_pass.extract(block[row : row + 1])["filtered"][0] for row in range(40)]
    np.testing.assert_allclose(band_pass.extract(block)["filtered"], alone, atol=1e-12)


def test_a_decimal_change_that_equals_the_threshold_is_flat():
    ramp = np.arange(10, 20) / 10
    assert Slopes(0.1).extract([ramp, ramp[::-1]])["slopes"] == ["f" * 9] * 2


def test_bands_up_to_half_the_rate_hold_all_the_power():
    shares = Spectrum([0, 25, 50], rate=100, relative=True).transform([[1, -1] * 50])
    np.testing.assert_allclose(shares[0, :2], [0, 1], atol=1e-12)


def test_a_spectrum_needs_no_bands_and_asks_for_a_forgotten_rate():
    tone = np.sin(2 * np.pi * 10 * np.arange(200) / 100)
    assert recog.Spectrum(rate=100).transform([tone])[0] == pytest.approx([10, 10])
    with pytest.raises(recog.RecogError, match="Is rate set"):
        recog.Spectrum([1, 5]).transform([tone])

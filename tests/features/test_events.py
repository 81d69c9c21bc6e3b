import numpy as np
import pytest

import recog
from recog import Events

TIMES = 1 + 0.8 * np.arange(100)
ODD = np.arange(100) % 10 == 5


def pulses(rate, odd=ODD, noise=0.01):
    """Generated beats with an echo after each. The odd ones are early, wide and upside down."""
    time = np.arange(int(82 * rate)) / rate
    centres = TIMES - 0.25 * odd
    signal = np.random.default_rng(0).normal(0, noise, len(time)) + 0.3 * np.sin(time)
    for centre, is_odd in zip(centres, odd, strict=True):
        signal += (-1.5 if is_odd else 1) * np.exp(
            -(((time - centre) / (0.03 if is_odd else 0.015)) ** 2)
        )
        signal += 0.3 * np.exp(-(((time - centre - 0.28) / 0.05) ** 2))
    return signal, centres


def events(rate, **options):
    return Events(0.08, rate, band=(5, 22), wave_band=(0.7, 35), step=0.008, **options)


@pytest.mark.parametrize("rate", [100, 128.5, 360, 2000])
@pytest.mark.parametrize("gain", [1, -1e-6])
def test_odd_events_stand_out_at_any_rate_gain_and_polarity(rate, gain):
    signal, centres = pulses(rate)
    table = events(rate).split(signal * gain + 3)
    np.testing.assert_allclose(table["time"], centres, atol=0.011)
    assert table["wave"].shape == (100, 41)
    assert table["likeness"][ODD].max() < 0.5 < 0.95 < table["likeness"][~ODD].min()
    assert table["novelty"][ODD].min() > 3 * table["novelty"][~ODD].max()
    assert table["width"][ODD].min() > 1.3
    np.testing.assert_allclose(table["gap_before"][ODD], 0.55 / 0.8, atol=0.02)
    np.testing.assert_allclose(table["gap_after"][ODD], 1.05 / 0.8, atol=0.02)


def test_the_usual_event_is_the_unhurried_one_when_half_are_odd():
    odd = np.arange(100) % 2 == 1
    likeness = events(250).split(pulses(250, odd)[0])["likeness"]
    assert likeness[odd].max() < 0.5 < 0.95 < likeness[~odd].min()


def test_the_threshold_follows_the_gain():
    signal, _ = pulses(250)
    assert len(events(250).split(signal * np.geomspace(1, 20, len(signal)))) == 100


def test_missing_samples_hide_only_their_own_events():
    signal, centres = pulses(250)
    signal[int(20.6 * 250) : int(40.6 * 250)] = np.nan
    expected = centres[(centres < 20.6) | (centres > 40.6)]
    np.testing.assert_allclose(events(250).split(signal)["time"], expected, atol=0.011)


def test_rare_events_are_found_and_noise_is_not():
    signal = np.random.default_rng(1).normal(0, 0.02, 50_000)
    assert len(events(250).split(signal)) == 0
    signal[[7000, 31_000]] += 2
    assert events(250).split(signal)["sample"].tolist() == [7000, 31_000]


@pytest.mark.parametrize(("seconds", "count"), [(0, 0), (0.01, 0), (1.4, 1), (2.2, 2), (3, 3)])
def test_short_recordings(seconds, count):
    table = events(250).split(pulses(250)[0][: int(seconds * 250)])
    assert table["wave"].shape == (count, 41)
    assert np.isfinite(table["novelty"]).all()


@pytest.mark.parametrize("level", [0, 0.1, np.nan])
def test_a_flat_line_has_no_events(level):
    assert len(events(250).split(np.full(5000, level))) == 0


def test_one_of_several_columns_must_be_chosen():
    raw = {"time": np.arange(20_500), "mv": pulses(250)[0]}
    assert len(events(250, column="mv").split(raw)) == 100
    with pytest.raises(recog.RecogError, match='Set "column" to one of "time", "mv"'):
        events(250).split(raw)


@pytest.mark.parametrize("rate", [0, -1, np.nan, np.inf, "360", 8])
def test_an_impossible_rate_is_named(rate):
    with pytest.raises(recog.RecogError, match="rate"):
        events(rate).split(np.zeros(100))


def test_frequent_events_in_loud_noise():
    signal = np.random.default_rng(0).normal(size=5000)
    signal[100::200] += 12
    found = set(Events(5).split(signal)["sample"].tolist())
    assert found >= set(range(100, 5000, 200)) and len(found) < 30

import os
import signal

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from numpy.testing import assert_allclose, assert_array_equal

import recog
from recog import scale
from recog.cli.main import main
from recog.files.tables import text

distributed = pytest.importorskip("distributed")
da, dd = pytest.importorskip("dask.array"), pytest.importorskip("dask.dataframe")

rng = np.random.default_rng(0)
CODES = np.sort(rng.integers(3, size=3000))
ROWS = rng.normal(size=(3000, 2)) + 6 * np.c_[CODES, CODES % 2]
FRAME = pd.DataFrame(ROWS, columns=["x", "y"])
LABELS = np.array(["a", "bb", "c"])[CODES]
RULES = recog.RuleBase("if x < 3 then a\nif x > 9 and y < 3 then c")


@pytest.fixture(scope="module")
def client():
    options = {"host": "127.0.0.1", "dashboard_address": None, "silence_logs": 50}
    with (
        distributed.LocalCluster(n_workers=2, threads_per_worker=1, **options) as cluster,
        distributed.Client(cluster) as client,
    ):
        yield client


def fatal_once(marker):
    """Return a function that ends its worker's process, the first time it sees late rows."""

    def passing(rows):
        if np.asarray(rows).max() > 9 and not marker.exists():
            marker.touch()
            os.kill(os.getpid(), signal.SIGKILL)
        return rows

    return passing


@pytest.mark.usefixtures("client")
def test_frames_give_the_local_answers():
    frame, local = dd.from_pandas(FRAME, npartitions=5), RULES.decide(FRAME)
    assert local.rejected.any()
    assert scale.predict(RULES, frame).compute().tolist() == local.labels.tolist()
    assert scale.decide(RULES, frame).compute()["cause"].tolist() == local.cause.tolist()
    probabilities = scale.predict_proba(RULES, frame).compute()
    assert list(probabilities) == ["a", "c"]
    assert_allclose(probabilities, RULES.predict_proba(FRAME))


@pytest.mark.usefixtures("client")
@pytest.mark.parametrize("model", [RULES, recog.GaussianBayes().fit(ROWS, CODES.astype(np.uint8))])
def test_arrays_give_the_local_answers_however_they_are_chunked(model):
    array = da.from_array(ROWS, chunks=((700, 0, 2300), 1))
    assert_array_equal(scale.predict(model, array).compute(), model.predict(ROWS))
    assert_allclose(scale.predict_proba(model, array).compute(), model.predict_proba(ROWS))
    assert_allclose(
        scale.decide(model, array).compute()["confidence"], model.decide(ROWS).confidence
    )


@pytest.mark.usefixtures("client")
@pytest.mark.parametrize("covariance", ["full", "pooled", "diagonal"])
def test_gaussian_fit_equals_the_local_one(covariance):
    labels = np.where(np.arange(3000) < 200, "", LABELS)  # The first partition has no label.
    frame = dd.from_pandas(FRAME.assign(kind=labels), npartitions=18)
    merged = scale.fit(recog.GaussianBayes(covariance=covariance), frame, "kind")
    local = recog.GaussianBayes(covariance=covariance).fit(FRAME, labels)
    assert_allclose(merged.means_, local.means_, atol=1e-9)
    assert_allclose(merged.predict_proba(FRAME), local.predict_proba(FRAME), atol=1e-6)


def test_answers_are_the_same_when_a_worker_is_ended_midway(client, tmp_path):
    def failing(name):
        client.wait_for_workers(2)
        array = da.from_array(ROWS, chunks=(500, 2))
        return array.map_blocks(fatal_once(tmp_path / name), meta=ROWS[:0])

    assert_array_equal(scale.predict(RULES, failing("predict")).compute(), RULES.predict(ROWS))
    gaussian = scale.fit(recog.GaussianBayes(), failing("gaussian"), da.from_array(CODES))
    assert_allclose(gaussian.means_, recog.GaussianBayes().fit(ROWS, CODES).means_, atol=1e-9)
    clusters = scale.fit(recog.FuzzyCMeans(3), failing("clusters"))
    assert_allclose(
        clusters.cluster_centers_, recog.FuzzyCMeans(3).fit(ROWS).cluster_centers_, atol=1e-4
    )
    assert len(list(tmp_path.iterdir())) == 3


def test_a_stream_outlives_a_worker(client, tmp_path):
    from recog.scale.workers import Workers

    client.wait_for_workers(2)
    passing, rules = fatal_once(tmp_path / "ended"), RULES
    workers = Workers(scheduler=client.scheduler.address)
    labels = workers.map(lambda rows: rules.predict(passing(rows)), np.split(ROWS, 12))
    assert_array_equal(np.concatenate(list(labels)), RULES.predict(ROWS))
    assert (tmp_path / "ended").exists()


def test_the_command_line_on_a_cluster(client, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(text, "BLOCK_BYTES", 20_000)
    FRAME.to_csv("rows.csv", index=False)
    RULES.save("a.rules")
    command = ["classify", "a.rules", "rows.csv", "--keep", "y"]
    remote = CliRunner().invoke(main, [*command, "--scheduler", client.scheduler.address])
    assert remote.stdout == CliRunner().invoke(main, command).stdout
    assert len(remote.stdout.splitlines()) == 3001


def test_a_model_without_mergeable_statistics_is_refused():
    with pytest.raises(recog.RecogError, match="cannot be fitted on Dask"):
        scale.fit(recog.Linear(), da.from_array(ROWS), da.from_array(CODES))

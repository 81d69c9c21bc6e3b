"""Fuzzy C-means beside fuzzy-c-means and scikit-fuzzy, and the post-processors."""

import subprocess
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import skfuzzy
from scipy.spatial.distance import cdist
from skimage import data, transform
from sklearn.datasets import load_digits, load_iris, load_wine, make_blobs

import recog
from benchmarks.harness import Result, duration, peak_megabytes, speed, timed

PEERS = Path(__file__).parents[2] / ".venv-peers" / "bin" / "python"
ITERATIONS = 20
TABLES = ((100_000, 16, 10, 2.0), (1_000_000, 3, 4, 2.0), (100_000, 16, 10, 1.3), (1000, 4, 3, 2.0))


def run(reference):
    yield from tables()
    yield from images()
    yield from few_labels()
    if reference and (reference / "icbm_t1t2pd.csv.gz").exists():
        yield from channels(pd.read_csv(reference / "icbm_t1t2pd.csv.gz"))
    yield from sweep()


def memberships(rows, centers, m):
    pull = cdist(rows, centers, "sqeuclidean") ** (-1 / (m - 1))
    return pull / pull.sum(axis=1, keepdims=True)


def by_fuzzy_c_means(rows, first, m, iterations):
    """Return the seconds, the peak megabytes and the centres."""
    with tempfile.TemporaryDirectory() as folder:
        given, found = Path(folder, "given.npz"), Path(folder, "found.npz")
        np.savez(given, rows=rows, first=first, m=m, iterations=iterations)
        subprocess.run([PEERS, Path(__file__).with_name("peer.py"), given, found], check=True)
        with np.load(found) as result:
            return float(result["seconds"]), float(result["peak"]) / 1e6, result["centers"]


def by_scikit_fuzzy(rows, first, m, iterations):
    columns, first = np.ascontiguousarray(rows.T), np.ascontiguousarray(first.T)
    fit = partial(skfuzzy.cmeans, columns, len(first), m, 0, init=first)
    seconds, (centers, *_) = timed(partial(fit, maxiter=iterations), repeats=1)
    return seconds, peak_megabytes(partial(fit, maxiter=1)), centers


def against_peers(what, ours, rows, start, m, targets, iterations=ITERATIONS, memory=True):
    """Compare `ours(**options)`, which returns centres, with peers that run `iterations`."""
    ours = partial(ours, init=start, m=m, tol=0)
    seconds, _ = timed(partial(ours, max_iter=ITERATIONS))
    peak, centers = peak_megabytes(partial(ours, max_iter=1)), ours(max_iter=iterations)
    first = memberships(rows, start, m)
    peers = {"fuzzy-c-means": by_fuzzy_c_means} if PEERS.exists() else {}
    peaks = {}
    for name, peer in (peers | {"scikit-fuzzy": by_scikit_fuzzy}).items():
        theirs, peaks[name], their_centers = peer(rows, first, m, iterations)
        np.testing.assert_allclose(centers, their_centers, atol=1e-6)
        yield speed(what, seconds, name, theirs * ITERATIONS / iterations, targets.get(name))
    if memory:
        leanest = min(peaks, key=peaks.get)
        ratio, theirs = peaks[leanest] / peak, f"{leanest}: {peaks[leanest]:.0f} MB"
        yield Result(f"{what}: memory", f"{peak:.0f} MB", theirs, f"{ratio:.1f}x", "2x", ratio > 2)


def tables():
    for count, width, clusters, m in TABLES:
        rows, _, centers = make_blobs(
            count, width, centers=clusters, cluster_std=3, random_state=0, return_centers=True
        )
        large = count > 1000
        yield from against_peers(
            f"{count:,} x {width}, {clusters} clusters, m = {m:g}",
            lambda rows=rows, **options: recog.FuzzyCMeans(**options).fit(rows).cluster_centers_,
            rows,
            centers + np.random.default_rng(0).normal(0, 2, centers.shape),
            m,
            {"fuzzy-c-means": 5, "scikit-fuzzy": 8} if large else {},
            memory=large,
        )


def images():
    for what, photo, target in (("grey", data.camera(), 300), ("colour", data.astronaut(), 25)):
        large = transform.resize(photo, (2048, 2048), order=1, preserve_range=True)
        image = np.random.default_rng(0).normal(large, 2).clip(0, 255).astype(np.uint8)
        rows = image.reshape(2048**2, -1).astype(float)
        yield from against_peers(
            f"2048 x 2048 {what} image, 4 clusters",
            lambda image=image, **options: recog.segment_image(image, 4, **options).centers,
            rows,
            np.outer([30.5, 90.5, 160.5, 220.5], np.ones(rows.shape[1])),
            2.0,
            {"fuzzy-c-means": target, "scikit-fuzzy": target},
            iterations=5,
        )
        for how, options in (("all defaults", {}), ("smoothing=1", {"smoothing": 1})):
            seconds, _ = timed(partial(recog.segment_image, image, 4, **options), repeats=1)
            yield Result(f"The same image, {how}", duration(seconds))


def few_labels():
    for load, scale in ((load_iris, False), (load_wine, True), (load_digits, False)):
        X, y = load(return_X_y=True)
        ours, theirs = [], []
        for seed in range(10):
            order = np.random.default_rng(seed).permutation(len(y))
            known = np.concatenate([order[y[order] == label][:2] for label in np.unique(y)])
            hidden = ~np.isin(range(len(y)), known)
            for model, scores in (
                (recog.FuzzyCMeans(scale=scale), ours),
                (recog.NearestMean(scale=scale), theirs),
            ):
                scores.append(model.fit(X, np.where(hidden, np.nan, y)).score(X[hidden], y[hidden]))
        what = f"Accuracy with two labels a class, {load.__name__.removeprefix('load_')}"
        yield Result(what, f"{np.mean(ours):.1%}", f"NearestMean: {np.mean(theirs):.1%}")


def channels(voxels):
    held_out = voxels.z.isin([40, 50])
    smoothing = {"neighbours": recog.SmoothPixels(0.7, group="z")}
    for names, post in (
        (["t1"], None),
        (["t1", "t2", "pd"], None),
        (["t1", "t2", "pd"], smoothing),
    ):
        model = recog.Recognizer(
            recog.Dispatcher({"tissue": (recog.GaussianBayes(), names)}), post=post
        )
        model.fit(voxels[~held_out], voxels.label[~held_out])
        score = model.score(voxels[held_out], voxels.label[held_out])
        yield Result(
            f"Brain tissue by Bayes on {', '.join(names)}{', smoothed' * bool(post)}",
            f"{score:.1%}",
        )


def sweep():
    rows, _ = make_blobs(1_000_000, 4, centers=5, random_state=0)
    model = recog.FuzzyCMeans(5).fit(rows[:1000])
    for count in (1, 1000, 1_000_000):
        X = rows[:count]
        ours, found = timed(partial(model.predict_proba, X))
        peer = partial(skfuzzy.cmeans_predict, X.T, model.cluster_centers_, model.m_, 0, 1)
        theirs, (expected, *_) = timed(peer)
        np.testing.assert_allclose(found, expected.T, atol=1e-9)
        yield speed(f"predict_proba, {count:,} x 4", ours, "scikit-fuzzy", theirs, 2)
    places = recog.Table.of(dict(zip("xy", np.divmod(np.arange(len(rows)), 1000), strict=True)))

    def revising(step):
        return lambda count: partial(
            step.revise, model.evidence(rows[:count]), places.take(slice(count))
        )

    def calling(function):
        return lambda count: partial(function, rows[:count])

    operations = {
        "fit, 5 clusters": calling(recog.FuzzyCMeans(5).fit),
        "fit, choosing the clusters": calling(recog.FuzzyCMeans().fit),
        "fit, Gustafson-Kessel": calling(recog.FuzzyCMeans(5, norm="gustafson_kessel").fit),
        "predict": calling(model.predict),
        "validity": calling(model.validity),
        "SmoothSequence": revising(recog.SmoothSequence()),
        "SmoothPixels": revising(recog.SmoothPixels()),
        "RemoveOutliers, random labels": revising(recog.RemoveOutliers(position=["x", "y"])),
    }
    for what, prepared in operations.items():
        counts = (10, 1000, 1_000_000) if what.startswith("fit") else (1, 1000, 1_000_000)
        times = [duration(timed(prepared(count), repeats=1)[0]) for count in counts]
        yield Result(
            f"{what}: {' / '.join(f'{count:,}' for count in counts)} rows", " / ".join(times)
        )

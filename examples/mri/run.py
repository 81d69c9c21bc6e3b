"""Brain tissue in MRI slices: by fuzzy C-means with no labels, and by Bayes with one slice's."""

import argparse
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

import recog

HERE = Path(__file__).parent
LEVELS = (70, 80, 90, 100, 110)
#: The slice whose labels the Bayes classifier learns from, and the one that is drawn.
TAUGHT, SHOWN = 2, 1


def slices(kind):
    return np.array([recog.read_image(HERE / "slices" / f"z{z}_{kind}.png") for z in LEVELS])


def by_clusters(t1, smoothing):
    """Clusters are numbered from the darkest, which in T1 is the order fluid, grey, white."""
    return recog.segment_image(t1, 3, mask=t1 != 0, smoothing=(0, smoothing, smoothing)).labels


def by_bayes(t1, tissue):
    model = recog.load(HERE / "mri.toml")
    taught = model.segment({"t1": t1[TAUGHT], "tissue": tissue[TAUGHT]})
    taught = taught.take(taught["tissue"] >= 0)
    model.fit(taught, taught["tissue"])
    return np.array([painted(model, image) for image in t1])


def painted(model, image):
    pixels = model.segment(image)
    return recog.Pixels.paint(pixels, model.predict(pixels), image.shape, outside=-1)


def draw(t1, maps, path):
    figure = Figure(figsize=(12, 3.2), layout="constrained")
    first, *panels = figure.subplots(1, 1 + len(maps))
    first.imshow(t1[SHOWN], cmap="gray")
    first.set_title("T1")
    for axes, (name, labels) in zip(panels, maps.items(), strict=True):
        axes.imshow(labels[SHOWN], cmap="magma", vmin=-1, vmax=2)
        axes.set_title(name)
    for axes in figure.axes:
        axes.set_axis_off()
    figure.savefig(path, dpi=80)


def main(arguments=None):
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--noise", type=float, default=0, help="add noise of this deviation")
    parser.add_argument("--picture", default="tissue.png", help="where to draw a slice")
    options = parser.parse_args(arguments)

    t1, tissue = slices("t1"), slices("label").astype(int) // 85 - 1
    t1 = t1 + np.random.default_rng(0).normal(0, options.noise, t1.shape) * (t1 > 0)
    maps = {
        "C-means": by_clusters(t1, smoothing=0),
        "C-means, smoothed": by_clusters(t1, smoothing=1),
        "Bayes, smoothed": by_bayes(t1, tissue),
    }
    brain = tissue >= 0
    unseen = brain & (np.arange(len(LEVELS)) != TAUGHT)[:, None, None]
    print(f"{'Agreement':20}{'all slices':>12}{'untaught':>10}")
    for name, labels in maps.items():
        agrees = labels == tissue
        print(f"{name:20}{agrees[brain].mean():12.1%}{agrees[unseen].mean():10.1%}")
    draw(t1, {**maps, "Template's labels": tissue}, options.picture)
    print(f"\nOne slice is drawn in {options.picture}.")


if __name__ == "__main__":
    main()

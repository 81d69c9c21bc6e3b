"""Fisher's irises through every family of members, with their decision regions."""

import argparse
from pathlib import Path

import numpy as np
from matplotlib.colors import to_rgba_array
from matplotlib.figure import Figure
from matplotlib.patches import Patch
from sklearn.datasets import load_iris
from sklearn.model_selection import StratifiedKFold, cross_val_score

import recog

HERE = Path(__file__).parent
LENGTH, WIDTH = "petal length (cm)", "petal width (cm)"
COLOURS = {"setosa": "#0072b2", "versicolor": "#e69f00", "virginica": "#009e73", "reject": "#999"}


def members(measures):
    """Name each classifier. The dispatchers give each member its own columns."""
    written = {
        "Grammar": (recog.load(HERE / "iris.lark"), ["code"]),
        "RuleBase": (recog.load("recog:iris.rules"), measures),
        "DecisionGraph": (recog.load(HERE / "iris.tree"), measures),
    }
    learners = [
        recog.TreeLearner(max_depth=3),
        recog.Linear(),
        recog.GaussianBayes(),
        recog.NearestMean(metric="mahalanobis"),
        recog.KNearestNeighbors(),
        recog.Parzen(),
        recog.Potential(),
        recog.LVQ(),
        recog.RCE(),
        recog.RBFNetwork(),
        recog.SVM(),
        recog.MLP(),
    ]
    alone = written | {type(learner).__name__: (learner, measures) for learner in learners}
    hybrid = recog.Dispatcher({**written, "learned": (recog.GaussianBayes(), measures)})
    return alone | {"Dispatcher": (hybrid, [*measures, "code"])}


def with_code(flowers):
    """Add the two symbols that the grammar reads."""
    sizes = zip(flowers[LENGTH], flowers[WIDTH], strict=True)
    return flowers.assign(code=[f"{int(length)}{int(2 * width)}" for length, width in sizes])


def plane(flowers, lengths, widths):
    """Return flowers on a grid of petal sizes, with the sepals that such petals usually have."""
    petals = np.column_stack([np.ones(len(flowers)), flowers[[LENGTH, WIDTH]]])
    usual = np.linalg.lstsq(petals, flowers)[0]
    length, width = (axis.ravel() for axis in np.meshgrid(lengths, widths))
    grid = np.column_stack([np.ones(len(length)), length, width]) @ usual
    return with_code(type(flowers)(grid, columns=flowers.columns))


def draw(models, flowers, species, path):
    lengths, widths = np.linspace(0.51, 7.49, 210), np.linspace(0.01, 2.79, 140)
    grid = plane(flowers, lengths, widths)
    figure = Figure(figsize=(11, 9), layout="constrained")
    panels = figure.subplots(4, 4, sharex=True, sharey=True).ravel()
    palette = to_rgba_array(list(COLOURS.values()), alpha=0.3)
    for axes, (name, (model, columns)) in zip(panels, models.items(), strict=True):
        regions = (model.predict(grid[columns])[:, None] == list(COLOURS)).argmax(axis=1)
        picture = palette[regions].reshape(len(widths), len(lengths), 4)
        axes.imshow(picture, origin="lower", extent=(0.5, 7.5, 0, 2.8), aspect="auto")
        axes.scatter(flowers[LENGTH], flowers[WIDTH], s=6, c=[COLOURS[s] for s in species])
        axes.set_title(name, fontsize=10)
    figure.supxlabel(LENGTH)
    figure.supylabel(WIDTH)
    keys = [Patch(color=colour, label=name) for name, colour in COLOURS.items()]
    figure.legend(handles=keys, loc="outside upper center", ncols=4, frameon=False)
    figure.savefig(path, dpi=90)


def main(arguments=None):
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--picture", default="regions.png", help="where to draw the regions")
    picture = parser.parse_args(arguments).picture

    iris = load_iris(as_frame=True)
    flowers, species = with_code(iris.data), iris.target_names[iris.target]
    models = members(list(iris.data.columns))
    folds = StratifiedKFold(5, shuffle=True, random_state=0)
    print("Accuracy over five folds; a rejected flower counts as wrong.\n")
    for name, (model, columns) in models.items():
        print(f"{name:20}{cross_val_score(model, flowers[columns], species, cv=folds).mean():6.1%}")
        model.fit(flowers[columns], species)

    normals = models["GaussianBayes"][0].distributions()
    print(f"\nIf the species are normal, the Bayes error is {recog.bayes_error(*normals):.1%}.")
    print(f"Chernoff's bound is {recog.chernoff_bound(*normals):.1%}.\n")
    print(models["Dispatcher"][0].explain(flowers[70:71])[0])

    draw(models, iris.data, species, picture)
    print(f"\nThe decision regions are in {picture}.")


if __name__ == "__main__":
    main()

"""Spoken digits, as strings of codewords that learned stochastic grammars classify."""

from pathlib import Path

import click

import recog

HERE = Path(__file__).parent


@click.command(help=__doc__)
@click.argument("frames", default=HERE / "spoken_digits.csv.gz", type=Path)
@click.option("--folds", default=5, show_default=True)
@click.option("--picture", type=Path, help="Draw the confusions in this file.")
def main(frames, folds, picture):
    try:
        model = recog.load(HERE / "speech.toml")
        utterances = model.segment(recog.read_table(frames))
        scores = recog.cross_validate(model, utterances, utterances["label"], folds)
    except (recog.RecogError, OSError) as error:
        raise click.ClickException(str(error)) from None
    click.echo(scores)
    click.echo(f"\nThe first utterance, which is a {utterances['label'][0]}:")
    click.echo(scores.explain(scores.rows[:1])[0])
    if picture:
        draw(scores, picture)


def draw(scores, path):
    from matplotlib.figure import Figure
    from sklearn.metrics import ConfusionMatrixDisplay

    figure = Figure(figsize=(4.6, 4.4), layout="constrained")
    counts = scores.confusion[:, : len(scores.classes)]
    display = ConfusionMatrixDisplay(counts, display_labels=scores.classes)
    display.plot(ax=figure.subplots(), cmap="Blues", colorbar=False)
    display.ax_.set(xlabel="heard", ylabel="spoken")
    figure.savefig(path, dpi=90)


if __name__ == "__main__":
    main()

"""Find the heartbeats in one lead of an ECG, and label each N or V. Not a medical device."""

from pathlib import Path

import click
import numpy as np

import recog

HERE = Path(__file__).parent


@click.command(help=__doc__)
@click.argument("signal", default=HERE / "record208_excerpt.csv.gz", type=Path)
@click.option("--rate", default=360.0, show_default=True, help="Samples a second.")
@click.option("--column", help="The column of millivolts, if SIGNAL has several.")
@click.option("--out", type=Path, help="Write sample,label for each beat to this file.")
@click.option("--picture", type=Path, help="Draw the beats of each label in this file.")
def main(signal, rate, column, out, picture):
    try:
        model = recog.load(HERE / "ecg.toml")
        model.set_params(segmenter__rate=rate, segmenter__column=column)
        beats = model.segment(recog.read_table(signal))
        if not len(beats):
            raise recog.RecogError(
                f"{signal}: found no beats. Is it in millivolts, at {rate:g} Hz?"
            )
        # No labels: the knowledge teaches the learner, on 10,000 of the beats at most.
        model.fit(beats.take(np.linspace(0, len(beats) - 1, min(len(beats), 10_000)).round()))
        decision = model.decide(beats)
        if out:
            recog.write_table(out, {"sample": beats["sample"], "label": decision.labels})
    except (recog.RecogError, OSError) as error:
        raise click.ClickException(str(error)) from None
    ventricular = decision.labels == "V"
    click.echo(f"{len(beats)} beats, {ventricular.sum()} of them ventricular.")
    shown = (ventricular * decision.confidence).argmax()
    click.echo(f"\nThe beat at {beats['time'][shown]:.1f} s:")
    click.echo(model.explain(beats.take([shown]))[0])
    if picture:
        draw(beats, decision.labels, picture)


def draw(beats, labels, path):
    from matplotlib.figure import Figure

    figure = Figure(figsize=(9, 2.8), layout="constrained")
    axes = figure.subplots(1, 2, sharey=True)
    for plot, label, colour in zip(axes, "NV", ["tab:blue", "tab:red"], strict=True):
        waves = beats["wave"][labels == label]
        plot.plot(range(-200, 401, 8), waves[:100].T, color=colour, alpha=0.2, linewidth=0.8)
        plot.plot(range(-200, 401, 8), beats["usual"][0], "k--", label="the usual beat")
        plot.set(title=f"{label}: {len(waves)} beats", xlabel="milliseconds")
    axes[0].set_ylabel("millivolts")
    axes[0].legend(frameon=False)
    figure.savefig(path, dpi=90)


if __name__ == "__main__":
    main()

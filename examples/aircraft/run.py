"""Find and tag the aircraft in generated radar-like scenes, or in a picture of your own."""

import argparse
from collections import Counter
from pathlib import Path

import airfield

import recog
from recog.report.scene_drawing import draw_scene

HERE = Path(__file__).parent


def tag(model, scene, picture=None):
    objects = model.segment(scene)
    decision = model.decide(objects)
    if picture:
        draw_scene(scene, objects, decision, picture)
    return objects, decision


def main(arguments=None):
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("image", nargs="?", type=Path, help="your own view from above")
    parser.add_argument("--scenes", type=int, default=40, help="how many scenes to generate")
    parser.add_argument("--seed", type=int, default=1000, help="of the first generated scene")
    parser.add_argument("--picture", type=Path, help="write the first scene with its tags")
    options = parser.parse_args(arguments)
    if options.image and options.picture and options.image.resolve() == options.picture.resolve():
        parser.error("--picture would overwrite the image")
    model = recog.load(HERE / "aircraft.toml")

    if options.image:
        objects, decision = tag(model, options.image, options.picture)
        for x, y, label in zip(objects["x"], objects["y"], decision.labels, strict=True):
            print(f"{label} at x={x:.0f}, y={y:.0f}")
        return

    outcomes = Counter()
    for number in range(options.scenes):
        scene, kinds = airfield.generate(options.seed + number)
        found = tag(model, scene, options.picture if number == 0 else None)
        outcomes.update(airfield.outcomes(kinds, *found))
    for (truth, answer), count in sorted(outcomes.items()):
        print(f"{count:5} {truth} as {answer}")
    right = sum(count for (truth, answer), count in outcomes.items() if truth == answer)
    print(f"right in {options.scenes} generated scenes: {right / outcomes.total():.1%}")


if __name__ == "__main__":
    try:
        main()
    except recog.RecogError as error:
        raise SystemExit(str(error)) from None

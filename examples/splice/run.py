"""Recognise splice junctions with no labels, a few labels and all of them."""

from pathlib import Path

import recog

HERE = Path(__file__).parent


def main() -> None:
    data = recog.read_table(HERE / "splice.csv")
    X, y = data.select(["sequence"]), data["label"]
    model = recog.load(HERE / "splice.toml")

    print(f"{len(X):,} sequences, five folds, repeated sequences kept in one fold.\n")
    print(recog.learning_curve(model, X, y, sizes=(0, 2, 10, None), groups=X["sequence"]))

    row = X.take([0])
    print(f"\nFitted with no labels, on {row['sequence'][0]}:\n")
    print(model.fit(X).explain(row)[0])


if __name__ == "__main__":
    main()

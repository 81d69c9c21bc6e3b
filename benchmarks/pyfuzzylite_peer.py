"""Times pyfuzzylite, in an environment of its own: FOLDER holds engine.fll and rows.npy."""

import json
import sys
from pathlib import Path

import fuzzylite
import numpy as np

from benchmarks.harness import timed


def answers(engine, rows):
    for variable, column in zip(engine.input_variables, rows.T, strict=True):
        variable.value = column
    output = engine.output_variables[0]
    if output.name != "class":
        engine.process()
        return np.atleast_1d(output.value)
    # A classifier needs no defuzzifying, so none is charged to the peer.
    output.fuzzy.clear()
    engine.rule_blocks[0].activate()
    degrees = output.fuzzy.grouped_terms()
    return np.atleast_1d(np.argmax([degrees[term.name].degree for term in output.terms], axis=0))


def main(folder):
    engine = fuzzylite.FllImporter().from_file(folder / "engine.fll")
    rows = np.load(folder / "rows.npy")
    seconds = []
    for size in {len(rows), max(len(rows) // 8, 1)}:
        batches = [rows[start : start + size] for start in range(0, len(rows), size)]
        spent, parts = timed(lambda batches=batches: [answers(engine, one) for one in batches], 2)
        seconds.append(spent / len(rows))
    one_row, _ = timed(lambda: answers(engine, rows[0]))
    np.save(folder / "answers.npy", np.concatenate(parts))
    print(json.dumps({"batch": min(seconds), "one": one_row}))


if __name__ == "__main__":
    main(Path(sys.argv[1]))

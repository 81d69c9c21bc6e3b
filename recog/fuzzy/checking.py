"""What `recog check` finds in a rule base without data."""

from recog.conditions.validation import unused
from recog.core.errors import Problem
from recog.fuzzy.inference.engine import Engine


def problems(engine: Engine) -> list[Problem]:
    """Return the findings, in the order of the file."""
    findings = unused(engine.model.inputs, engine.model.conditions)
    return [engine.reader.source.problem(text, *at, "note") for text, at in findings]

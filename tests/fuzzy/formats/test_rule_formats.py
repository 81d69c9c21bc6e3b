"""One system written in each format, and what becomes of it when it is changed or translated."""

import re
from pathlib import Path

import numpy as np
import pytest

import recog
from recog import RecogError, RuleBase, SourceError

LANGUAGES = ("rules", "fll", "fcl", "fis")
TEXTS = {one: Path(__file__).with_name(f"fan.{one}").read_text() for one in LANGUAGES}
TARGETS = (
    ("rules", None),
    ("fll", None),
    ("fcl", "fuzzylite"),
    ("fcl", "jfuzzylogic"),
    ("fis", None),
)
ROWS = np.random.default_rng(0).uniform([-5, -10], [45, 110], (200, 2))


def changed(language, *pairs):
    text = TEXTS[language]
    for old, new in zip(pairs[::2], pairs[1::2], strict=True):
        assert old in text
        text = text.replace(old, new)
    return RuleBase(text, language=language)


def translated(rules, language, dialect=None):
    return RuleBase(rules.to_text(language, dialect), language=language)


def assert_same_outputs(ours, theirs):
    found, expected = (list(rules.infer(ROWS).values()) for rules in (ours, theirs))
    np.testing.assert_allclose(found, expected, atol=1e-6)


@pytest.mark.parametrize("language", LANGUAGES)
def test_every_format_gives_the_same_model(language):
    model, native = changed(language).model, changed("rules").model
    assert (model.inputs, model.outputs, model.rules) == (
        native.inputs,
        native.outputs,
        native.rules,
    )


@pytest.mark.parametrize("language", LANGUAGES)
def test_files_are_saved_loaded_and_kept_in_model_files(language, tmp_path):
    changed("rules").save(tmp_path / f"fan.{language.upper()}")
    recog.load(tmp_path / f"fan.{language.upper()}").save(tmp_path / "fan.recog")
    assert_same_outputs(recog.load(tmp_path / "fan.recog"), changed("rules"))


SUGENO = ("triangle(0, 2, 5)", "3", "bell(8, 2, 3)")


@pytest.mark.parametrize("target", TARGETS)
@pytest.mark.parametrize(
    "pairs",
    [
        (),
        ("input heat", "set and = product\nset or = probor\nset implication = product\ninput heat"),
        ("0..10:", "0..10 (aggregation = sum, defuzzifier = bisector):"),
        ("if damp is wet", "if damp > 50 and heat <= -1.5"),
        ("if damp is wet", "if not (damp is dry or heat is not hot)"),
        (
            "(outside = keep): cold = below(10, 20), hot = gaussian(35, 8)",
            "(outside = clamp): cold = triangle(0, 0, 20), hot = triangle(10, 40, 40)",
        ),
        (*SUGENO, "0.2 * heat - damp + 1"),
        (*SUGENO, "-log(damp + 20) * -2"),
    ],
)
def test_translations_keep_the_answers(pairs, target):
    rules = changed("rules", *pairs)
    assert_same_outputs(translated(rules, *target), rules)


@pytest.mark.parametrize("language", ["fll", "fcl", "fis"])
@pytest.mark.parametrize(
    "shape",
    [
        "s_curve(5, 30)",
        "z_curve(5, 30)",
        "pi_curve(0, 9, 12, 30)",
        "gaussian2(9, 2, 20, 5)",
        "sigmoid_difference(5, 1, 30, 2)",
        "sigmoid_product(5, 1, 30, -2)",
        "cosine(20, 30)",
        "spike(20, 30)",
        "concave(10, 20)",
        "rectangle(5, 9)",
        "above(9, 9)",
        "above(5, 30) with 0.5",
        "points(0, 0.2, 9, 1, 30, 0.5)",
    ],
)
def test_every_shape_is_translated(shape, language):
    rules = changed("rules", "gaussian(35, 8)", shape, "is hot", "is not very hot")
    assert_same_outputs(translated(rules, language), rules)


@pytest.mark.parametrize("target", TARGETS[:4])
def test_classes_become_an_output(target):
    rules = recog.load("recog:iris.rules")
    rows = np.random.default_rng(0).uniform([4, 2, 1, 0], [8, 4.5, 7, 2.5], (200, 4))
    np.testing.assert_allclose(translated(rules, *target).degrees(rows), rules.degrees(rows))


@pytest.mark.parametrize(
    ("language", "pairs", "native"),
    [
        ("fll", ("is hot", "is extremely hot"), ("is hot", "is indeed hot")),
        (
            "fis",
            ("2 -1,", "2.3 -1.15,"),
            ("is hot", "is extremely hot", "not dry", "not power(1.5) dry"),
        ),
        ("fis", ("2 -1,", "2.3 -1,", "2.0", "6.0"), ("is hot", "is indeed hot")),
        ("fcl", ("ACCU : MAX;", ""), ("0..10:", "0..10 (aggregation = sum):")),
        (
            "fcl",
            ("AND : MIN", "AND : PROD"),
            ("input heat", "set and = product\nset or = probor\ninput heat"),
        ),
        (
            "fcl",
            ("RANGE := (0 .. 10);", "", "GBELL 2 3 8", "GAUSS 8 1"),
            ("0..10:", "0..12:", "bell(8, 2, 3)", "gaussian(8, 1)"),
        ),
        (
            "fcl",
            ("TRIAN 0 2 5", "3", "GBELL 2 3 8", "FUNCTION log(damp + 20)", "COG", "COGF"),
            (*SUGENO, "log10(damp + 20)", "0..10:", "(aggregation = max):"),
        ),
        (
            "fis",
            (
                "'trimf',[0 2 5]",
                "'constant',[3]",
                "'gbellmf',[2 3 8]",
                "'linear',[2 0 1]",
                "centroid",
                "wtaver",
            ),
            (*SUGENO, "2 * heat + 1"),
        ),
        (
            "fll",
            ("lock-range: false", "lock-range: true"),
            ("40 (outside = keep)", "40 (outside = clamp)"),
        ),
        (
            "fll",
            ("wet then fan is fast", "any then fan is very fast and fan is slow"),
            ("if damp is wet then fan is fast", "always fan is very fast and fan is very slow"),
        ),
        (
            "fll",
            (
                "Centroid 200",
                "WeightedAverage Automatic",
                "Maximum\n  d",
                "none\n  d",
                "disjunction: Maximum",
                "disjunction: none",
                "Discrete 0 0 2 1 5 0",
                "Ramp 5 0",
                "Bell 8 2 3",
                "SShape 4 9",
            ),
            (
                "0..10:",
                "(defuzzifier = tsukamoto):",
                "triangle(0, 2, 5)",
                "below(0, 5)",
                "bell(8, 2, 3)",
                "s_curve(4, 9)",
            ),
        ),
    ],
)
def test_a_file_keeps_its_own_tools_meaning(language, pairs, native):
    assert_same_outputs(changed(language, *pairs), changed("rules", *native))


@pytest.mark.parametrize(
    ("language", "old", "new", "message"),
    [
        ("fll", "General", "Highest 2", 'activation "Highest 2" is not supported'),
        ("fll", "Gaussian 35", "Gausian 35", 'Did you mean "Gaussian"?'),
        ("fll", "enabled: true", "enabled: false", "disabled variable"),
        ("fll", "lock-range", "lock-rnage", 'Did you mean "lock-range"?'),
        ("fll", "is hot", "is rather hot", 'hedge "rather"'),
        ("fll", "Bell 8 2 3", "Bell 8 2", "takes 3 numbers"),
        ("fcl", "COG", "MEDIAN", 'method "MEDIAN"'),
        ("fcl", "IS wet", "IS wte", 'Did you mean "wet"?'),
        ("fcl", "FUZZIFY damp", "FUZZIFY dump", 'Did you mean "damp"?'),
        ("fcl", "END_RULEBLOCK", "END_RULEBLOK", 'Did you mean "END_RULEBLOCK"?'),
        ("fcl", "(* A", "FUNCTION_BLOCK END_FUNCTION_BLOCK (*", "second FUNCTION_BLOCK"),
        ("fis", "'gaussmf'", "'mymf'", 'shape "mymf"'),
        ("fis", "0 2, 2 (1) : 1\n", "", "NumRules is 3, but the file has 2"),
        ("fis", "0 2, 2", "0 3, 2", "no term number 3"),
        ("fis", "0 2, 2", "0 0, 2", "no condition"),
        ("fis", "0 2, 2", "0 2, -2", '"not" is not supported'),
        ("fis", "'mamdani'", "'type2'", 'type "type2"'),
    ],
)
def test_what_cannot_be_read_is_refused_by_name(language, old, new, message):
    with pytest.raises(SourceError) as caught:
        changed(language, old, new)
    assert message in str(caught.value)
    assert caught.value.problems[0].location.line


@pytest.mark.parametrize(
    ("new", "target", "message"),
    [
        ('colour == "red"', ("fll",), 'colour == "red"'),
        ("damp is missing", ("fcl",), "damp is missing"),
        ("damp is extremely wet", ("fll",), "power 3"),
        ("damp is very wet", ("fcl", "jfuzzylogic"), "a hedge"),
        ("damp is wet and (heat is hot or heat is cold)", ("fis",), "one connective"),
    ],
)
def test_what_cannot_be_written_is_refused_by_name(new, target, message):
    with pytest.raises(RecogError, match=f"cannot express.*{message}|{message}.*cannot express"):
        changed("rules", "damp is wet", new).to_text(*target)


def mutated(text, rng):
    words = re.findall(r"\s+|\w+|.", text)
    extras = [
        "nan",
        "inf",
        "-inf",
        "0",
        "-1",
        "1e308",
        "1e-320",
        "(",
        ")",
        '"',
        "'",
        "\n",
        "é",
        "not ",
    ]
    numbers = [index for index, word in enumerate(words) if word.isdigit()]
    for _ in range(rng.integers(1, 3)):
        at = rng.choice(numbers) if rng.random() < 0.4 else rng.integers(len(words))
        words[at] = rng.choice(["", rng.choice(words), rng.choice(extras), rng.choice(extras)])
    return "".join(words)


def exercise(text, language):
    """Return whether the text loads. Whatever is then asked of it works or is a RecogError."""
    try:
        rules = RuleBase(text, language=language)
    except RecogError as error:
        assert str(error)
        return False
    rows = np.full((2, len(rules.columns)), [[15], [np.nan]])
    assert RuleBase.from_model(rules.model).model.rules == rules.model.rules
    rules.check()
    for call, arguments in [(rules.explain, [rows]), *((rules.to_text, one) for one in TARGETS)]:
        try:
            assert len(call(*arguments))
        except RecogError as error:
            assert str(error)
    return True


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("language", LANGUAGES)
def test_fuzz(language):
    rng = np.random.default_rng(0)
    loaded = [exercise(mutated(TEXTS[language], rng), language) for _ in range(120)]
    assert 0 < sum(loaded) < len(loaded)


@pytest.mark.parametrize("language", ["fll", "fcl"])
def test_a_translation_still_finds_a_column_with_punctuation(language):
    rules = RuleBase('if "petal length (cm)" < 2 then a\nif "petal length (cm)" > 3 then b')
    translated = RuleBase(rules.to_text(language), language=language)
    assert translated.predict({"petal length (cm)": [1, 4]}).tolist() == ["a", "b"]

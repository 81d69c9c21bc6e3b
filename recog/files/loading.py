"""`recog.load`: any of recog's files, by its ending."""

from functools import partial
from pathlib import Path
from typing import Any

from recog import fuzzy, graphs, syntax
from recog.core.disk import PathLike, existing
from recog.core.errors import RecogError, quoted, suggest
from recog.core.estimator import estimators_in, parameters
from recog.core.written import Written

BUNDLED = "recog:"
RULE_SUFFIXES = (".rules", ".fcl", ".fll", ".fis")
SUFFIXES = (".lark", *RULE_SUFFIXES, ".tree", ".toml", ".recog")


def load(path: PathLike, **options: Any) -> Any:
    """Load a grammar, a rule base, a decision graph, a recognizer or a saved model.

    Parameters
    ----------
    path
        A `.lark`, `.rules`, `.fcl`, `.fll`, `.fis`, `.tree`, `.toml` or `.recog` file, or
        `recog:NAME` for a file of the bundled library.
    **options
        Parameters of the class that the file loads as. They win over the file's own.

    Examples
    --------
    >>> load("recog:iris.rules").classes_.tolist()
    ['setosa', 'versicolor', 'virginica']
    """
    return _load((), path, **options)


def _load(within: tuple[Path, ...], path: PathLike, /, **options: Any) -> Any:
    """`within` is the files whose loading led here."""
    path = _locate(path)
    if path.resolve() in within:
        raise RecogError(f"{path} uses itself, through {quoted(file.name for file in within)}.")
    load_part = partial(_load, (*within, path.resolve()))
    suffix = path.suffix.lower()
    if suffix == ".lark":
        return syntax.Grammar.read(path, **_checked(options, syntax.Grammar))
    if suffix in RULE_SUFFIXES:
        return fuzzy.RuleBase.read(path, **_checked(options, fuzzy.RuleBase))
    if suffix == ".tree":
        kind = graphs.DecisionGraph
        return kind.read(path, load=load_part, **_checked(options, kind))
    if suffix == ".toml":
        from recog.files.recognizer_file import read_recognizer

        return read_recognizer(path, load_part).set_params(**options)
    if suffix == ".recog":
        return _saved(path, options)
    raise RecogError(f"{path}: recog loads files that end in {quoted(SUFFIXES)}.")


def _saved(path: Path, options: dict[str, Any]) -> Any:
    """Load a model file, with those options that need no new fit."""
    from recog.files.model_file import load_model

    model = load_model(path)
    for part in estimators_in(model) if "ignore_case" in options else ():
        if "ignore_case" in parameters(type(part)):
            # It only says how rows are read. `set_params` would forget the fitted labels.
            vars(part)["ignore_case"] = options["ignore_case"]
            part._compile()
    options.pop("ignore_case", None)
    fixed = [name for name in options if not name.startswith("segmenter__")]
    if fixed and not isinstance(model, Written):
        raise RecogError(
            f"{path} was fitted with its options, so {quoted(fixed)} cannot change now. Fit it "
            "again, or name it as a member in a recognizer file with [reject] or [risk]."
        )
    return model.set_params(**options)


def _checked(options: dict[str, Any], kind: type) -> dict[str, Any]:
    known = [name for name in parameters(kind) if name != "text"]
    for name in options.keys() - known:
        raise RecogError(f'A {kind.__name__} has no option "{name}".{suggest(name, known)}')
    return options


def _locate(path: PathLike) -> Path:
    # A file may name a bundled one, which then arrives joined to that file's folder.
    name = Path(path).name
    if not name.startswith(BUNDLED):
        path = existing(path)
        if path.is_dir():
            raise RecogError(f"{path} is a folder. Name a file that ends in {quoted(SUFFIXES)}.")
        return path
    files = bundled()
    if name not in files:
        raise RecogError(f'The bundled library has no "{name}".{suggest(name, files)}')
    return files[name]


def bundled() -> dict[str, Path]:
    """Return the files of the bundled library, by the name that `load` knows them by."""
    package = Path(__file__).parent.parent
    # In a wheel the library is inside the package; in a checkout it is beside it.
    root = package / "library" if (package / "library").is_dir() else package.parent
    files = [*root.glob("grammars/*"), *root.glob("rules/*")]
    return {BUNDLED + file.name: file for file in sorted(files) if file.suffix in SUFFIXES}

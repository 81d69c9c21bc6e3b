"""Named columns over the user's own objects. A table only selects rows and columns."""

import re
import unicodedata
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import lru_cache, partial
from itertools import groupby, product
from typing import Any, Self

import numpy as np

from recog.core.arrays import Array, Data
from recog.core.cells import Cells, FileColumn, as_numbers, as_strings
from recog.core.errors import DataTypeError, RecogError, quoted, suggest
from recog.core.stores import Derived, Store

#: A column's part, and its position there; None where the part is the column itself.
_Place = tuple[int, int | None]


class Table:
    """Rows with named columns.

    A *group* is a name for several columns, such as all the outputs of one feature extractor.
    Names are matched exactly first, and then without regard to case, spaces and underscores.

    Examples
    --------
    >>> table = Table.of({"Petal Length": [1.4, 4.7], "chain": ["0012", "246"]})
    >>> table.numbers("petal_length")
    array([1.4, 4.7])
    >>> table.take([1]).strings("chain")
    ['246']
    """

    #: Where columns were fitted to labels: gives the table as it would be under other labels.
    relabelled: "Callable[[Any], Table] | None" = None

    def __init__(
        self,
        length: int,
        parts: Sequence[Store],
        places: Mapping[str, _Place],
        groups: Mapping[str, tuple[str, ...]] | None = None,
        named: bool = True,
    ) -> None:
        self._length, self._parts, self._places = length, parts, places
        self._groups = groups or {}
        #: The names of the columns, in order.
        self.names = tuple(places)
        #: False for a bare array or list, whose columns bind by position.
        self.named = named

    @classmethod
    def of(cls, X: Data) -> "Table":
        """Wrap an array, a list, a dict of columns or a data frame, without copying it."""
        if isinstance(X, Table):
            return X
        if hasattr(type(X), "tocsr"):
            raise DataTypeError("Sparse input is not supported: pass X.toarray().")
        if hasattr(type(X), "__dask_graph__"):
            raise DataTypeError("X is a Dask collection: use recog.scale.predict, or X.compute().")
        if isinstance(X, Mapping):
            return cls._of_columns(X)
        if isinstance(X, str):
            X = [X]
        if isinstance(X, list | tuple):
            if X and isinstance(X[0], Mapping):
                names = dict.fromkeys(name for record in X for name in record)
                return cls._of_columns({name: [record.get(name) for record in X] for name in names})
            X = _stacked(X)
        elif hasattr(type(X), "collect"):
            raise DataTypeError("X is a lazy frame: pass X.collect().")
        elif hasattr(X, "columns"):
            return cls._of_frame(X)
        elif hasattr(X, "__array__") and np.asarray(X).ndim:
            X = np.asarray(X)
        else:
            raise DataTypeError(
                "X must be an array, a list of rows, a dict of columns or a data frame, "
                f"not {type(X).__name__}."
            )
        if isinstance(X, np.ndarray) and X.ndim == 2:
            return cls(len(X), [Store.holding(X)], _block(_positions(X.shape[1])), named=False)
        return cls(len(X), [Store.holding(X)], {"x0": (0, None)}, named=False)

    @classmethod
    def of_matrix(cls, matrix: Array, names: Sequence[str]) -> "Table":
        """Name the columns of an (n, d) array."""
        return cls(len(matrix), [Store.holding(matrix)], _block(tuple(names)))

    @classmethod
    def _of_columns(cls, columns: Mapping[Any, Any]) -> "Table":
        parts: list[Store] = []
        places: dict[str, _Place] = {}
        groups, lengths = {}, {}
        for part, (key, cells) in enumerate(columns.items()):
            name = str(key)
            if isinstance(cells, str) or not hasattr(cells, "__len__"):
                cells = [cells]
            elif hasattr(cells, "__array__"):
                cells = np.asarray(cells)
            if isinstance(cells, np.ndarray) and cells.ndim == 2:
                groups[name] = tuple(f"{name}.{index}" for index in range(cells.shape[1]))
                places |= {column: (part, index) for index, column in enumerate(groups[name])}
            else:
                places[name] = (part, None)
            parts.append(Store.holding(cells))
            lengths[name] = len(cells)
        if len(set(lengths.values())) > 1:
            sizes = ", ".join(f'"{name}" has {length}' for name, length in lengths.items())
            raise RecogError(f"The columns differ in length: {sizes}.")
        return cls(max(lengths.values(), default=0), parts, places, groups)

    @classmethod
    def _of_frame(cls, native: Any) -> "Table":
        # pandas is read directly: through narwhals, each of its columns costs 25 microseconds.
        is_pandas = hasattr(type(native), "iloc")
        frame = native if is_pandas else _narwhals_frame(native)
        keys = frame.columns.tolist() if is_pandas else frame.columns
        if not any(isinstance(key, str) for key in keys):
            return cls.of(frame.to_numpy())
        names = list(map(str, keys))
        if len(set(names)) < len(names):
            twice = dict.fromkeys(name for name in names if names.count(name) > 1)
            raise RecogError(f"The data has more than one column called {quoted(twice)}.")
        if is_pandas and len(types := set(frame.dtypes.array)) == 1:
            (dtype,) = types
            if isinstance(dtype, np.dtype) and dtype.kind in "biuf":
                return cls.of_matrix(frame.to_numpy(), names)
        parts = [Store(partial(_frame_column, frame, key)) for key in keys]
        return cls(len(frame), parts, {name: (part, None) for part, name in enumerate(names)})

    def __len__(self) -> int:
        return self._length

    def __contains__(self, name: str | int) -> bool:
        return bool(self._find(name))

    def __getitem__(self, name: str) -> Any:
        """Return a column's cells as they are, or a group's as a 2-D array."""
        return self.select([name]).cells()

    def __repr__(self) -> str:
        return f"Table({self._length} rows; {quoted(self.names)})"

    @property
    def flat(self) -> bool:
        """Whether this wraps a bare list of cells, with no second dimension."""
        return not self.named and self._places.get("x0") == (0, None)

    def numbers(self, name: str) -> Array:
        """Return a column as (n,) float64, with NaN for missing cells."""
        return as_numbers(self._cells(name), name)

    def strings(self, name: str) -> list[str]:
        """Return a column as text, with "" for missing cells."""
        return as_strings(self._cells(name))

    def cells(self) -> Any:
        """Return one object a row: the only column, or the rows of a bare array or one group.

        This is the input of whatever reads whole strings, token lists, images or signals.
        """
        if len(self._places) == 1:
            cells = self._cells(self.names[0])
            return cells.strings() if isinstance(cells, FileColumn) else cells
        if (block := self.block()) is not None:
            return block
        raise RecogError(f"One column is needed here, but the data has {quoted(self.names)}.")

    def matrix(self, dtype: Any = np.float64) -> Array:
        """Return all columns as (n, d) numbers. The result may be the user's own array.

        With `dtype=None`, a stored array of numbers keeps its type.
        """
        block = self.block()
        if block is not None and block.dtype.kind in "biuf":
            return np.asarray(block, dtype=dtype)
        columns = np.empty((len(self._places), self._length), dtype=dtype)
        start = 0
        for _, run in groupby(self._places, key=lambda name: self._places[name][0]):
            names = list(run)
            block = self.select(names).block() if len(names) > 1 else None
            if block is not None and block.dtype.kind in "biuf":
                columns[start : start + len(names)] = block.T
            else:
                for index, name in enumerate(names, start):
                    columns[index] = self.numbers(name)
            start += len(names)
        return columns.T

    def take(self, rows: Any) -> "Table":
        """Return the given rows: a slice, indices or a mask."""
        if isinstance(rows, slice):
            length = len(range(self._length)[rows])
        else:
            rows = np.asarray(rows)
            rows = np.flatnonzero(rows) if rows.dtype == bool else rows.astype(np.intp, copy=False)
            length = len(rows)
        parts = [part.take(rows) for part in self._parts]
        return Table(length, parts, self._places, self._groups, self.named)

    def select(self, names: Iterable[str | int]) -> "Table":
        """Return the given columns and groups; whole numbers choose by position."""
        found = [(name, self._find(name)) for name in names]
        if missing := [str(name) for name, columns in found if not columns]:
            raise RecogError("\n".join(map(self.lacks, missing)))
        places = {column: self._places[column] for _, columns in found for column in columns}
        groups = {
            group: columns
            for group, columns in self._groups.items()
            if columns and columns[0] in places and columns[-1] in places
        }
        return Table(self._length, self._parts, places, groups, self.named)

    def without(self, names: Iterable[str]) -> "Table":
        """Return all columns but the given ones."""
        dropped = {column for name in names for column in self._find(name)}
        return self.select(name for name in self._places if name not in dropped)

    def unnamed(self) -> "Table":
        """Return the same columns, to be bound by position."""
        return Table(self._length, self._parts, self._places, named=False)

    def bind(self, names: Sequence[str], owner: str = "the model") -> "Table":
        """Return exactly the columns `names`: by name, or by position from a bare array."""
        if not self.named:
            if len(names) != len(self._places):
                hint = " Reshape your data to one row a sample." if self.flat else ""
                raise RecogError(
                    f"X has {len(self._places)} features, but {owner} is expecting "
                    f"{len(names)} features as input: {quoted(names)}.{hint}"
                )
            places = dict(zip(names, self._places.values(), strict=True))
        elif self.names == tuple(names):
            return self
        else:
            self.select(names)  # Reports all missing columns at once.
            places = {name: self._places[self._one(name)] for name in names}
        return Table(self._length, self._parts, places)

    def derive(
        self,
        group: str,
        names: Sequence[str],
        compute: "Callable[[Table], Table]",
        reads: Sequence[Any] = (),
    ) -> "Table":
        """Add the columns that `compute` makes of this table, once they are first read.

        A single column is called `group`, and several are called `group.name`. Each also answers
        to its bare name, unless the table already has a column of that name.
        """
        part = len(self._parts)
        columns = (group,) if len(names) == 1 else tuple(f"{group}.{name}" for name in names)
        places = {**self._places, **{name: (part, index) for index, name in enumerate(columns)}}
        aliases = {name: (column,) for name, column in zip(names, columns, strict=True)}
        groups = {**aliases, **self._groups, group: columns}
        return Table(self._length, [*self._parts, Derived(compute, self, reads)], places, groups)

    def without_raw(self) -> "Table":
        """Leave out the text and objects that features were made from, or that they made."""
        reads = [name for part in self._parts for name in part.reads if name in self]
        if not reads:
            return self
        first = self.take(slice(1))
        made = [name for name, (part, _) in self._places.items() if self._parts[part].reads]
        return self.without(
            n for n in (*self.select(reads).names, *made) if not first.is_numeric(n)
        )

    def is_numeric(self, name: str) -> bool:
        """Whether every cell of a column is a number, or missing."""
        try:
            self.numbers(name)
        except RecogError:
            return False
        return True

    def pending(self, name: str) -> bool:
        """Whether a column is derived, and has not been computed yet."""
        part = self._parts[self._places[self._one(name)][0]]
        return isinstance(part, Derived) and not part.made

    def computed(self) -> Self:
        """Compute the derived columns now, so that subsets of the rows share the work."""
        for part in sorted({part for part, _ in self._places.values()}):
            _ = self._parts[part].content
        return self

    def lacks(self, name: str) -> str:
        """Say that there is no column `name`, and offer the nearest."""
        known = [*self._groups, *self._places] if len(self._groups) < 100 else self._places
        return f'The data has no column "{name}".{suggest(name, known)}'

    def _find(self, name: str | int) -> tuple[str, ...]:
        if not isinstance(name, str):
            return (self.names[name],) if -len(self._places) <= name < len(self._places) else ()
        if name in self._places:
            return (name,)
        if name in self._groups:
            return self._groups[name]
        wanted = fold_name(name)
        for fold, known in product((fold_name, _unpunctuated), (self._places, self._groups)):
            alike = [other for other in known if fold(other) == wanted]
            if len(alike) > 1:
                raise RecogError(f'"{name}" could mean any of the columns {quoted(alike)}.')
            if alike:
                return self._find(alike[0])
        return ()

    def _one(self, name: str) -> str:
        columns = self._find(name)
        if len(columns) > 1:
            raise RecogError(f'"{name}" is a group of columns. Name one: {quoted(columns)}.')
        if not columns:
            raise RecogError(self.lacks(name))
        return columns[0]

    def _cells(self, name: str) -> Cells:
        part, index = self._places[self._one(name)]
        content = self._parts[part].content
        if isinstance(content, Table):
            return content._cells(content.names[index or 0])
        cells: Cells = content if index is None else content[:, index]
        return cells

    def block(self) -> Array | None:
        """Return the 2-D array that holds all of these columns, if one does."""
        parts = {part for part, _ in self._places.values()}
        indices: list[Any] = [index for _, index in self._places.values()]
        if len(parts) != 1 or indices[0] is None:
            return None
        block = self._parts[parts.pop()].content
        if isinstance(block, Table):
            block = block.block()
        if block is None:
            return None
        whole: Array = block if indices == list(range(block.shape[1])) else block[:, indices]
        return whole


@lru_cache(maxsize=4096)
def fold_name(name: str) -> str:
    """Drop from a column name what people vary: case, spaces and underscores."""
    return "".join(unicodedata.normalize("NFKC", name).casefold().replace("_", " ").split())


@lru_cache(maxsize=4096)
def _unpunctuated(name: str) -> str:
    """Fold a name as far as the files of other tools must, whose names are words."""
    return fold_name(re.sub(r"\W", " ", name))


@lru_cache(maxsize=64)
def _positions(count: int) -> tuple[str, ...]:
    return tuple(f"x{index}" for index in range(count))


@lru_cache(maxsize=64)
def _block(names: tuple[str, ...]) -> dict[str, _Place]:
    return {name: (0, index) for index, name in enumerate(names)}


def _narwhals_frame(native: Any) -> Any:
    import narwhals

    try:
        return narwhals.from_native(native, eager_only=True)
    except (TypeError, ValueError) as error:
        raise DataTypeError(f"Cannot read this data frame: {error}") from None


def _frame_column(frame: Any, key: Any) -> Any:
    return frame[key].to_numpy()


def _stacked(rows: Sequence[Any]) -> Any:
    """Make a 2-D array of equally long rows of scalars; leave any other list as it is."""
    sequences = (list, tuple, np.ndarray)
    if not (rows and isinstance(rows[0], sequences) and len(rows[0])):
        return rows
    width = len(rows[0])
    if isinstance(rows[0][0], sequences) or any(
        not isinstance(row, sequences) or len(row) != width for row in rows
    ):
        return rows
    stacked = np.array(rows)
    return stacked if stacked.dtype.kind not in "SU" else np.array(rows, dtype=object)

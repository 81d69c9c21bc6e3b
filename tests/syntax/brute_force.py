"""Random grammars, and slow, obvious answers about them that share nothing with the engines.

An expression is ("text", "ab"), ("set", "ab"), ("rule", name), ("repeat", item, least, most) or
("group", alternatives). An alternative is a list of expressions.
"""

import itertools
import math
from collections import defaultdict
from dataclasses import dataclass, field

LETTERS = "ab"


@dataclass
class Toy:
    rules: dict
    weights: dict = field(default_factory=dict)
    exact: set = field(default_factory=set)

    def text(self):
        lines = ["start: r0"]
        for name, alternatives in self.rules.items():
            for index, items in enumerate(alternatives):
                notes = f"  //! p={self.weights[name][index]}" if self.weights else ""
                notes += "  //! exact" if name in self.exact and not index else ""
                opening = "   |" if index else f"{name}:"
                lines.append(f"{opening} {' '.join(map(spelt, items))}{notes}")
        return "\n".join(lines)


def spelt(item):
    match item:
        case ("text", text):
            return f'"{text}"'
        case ("set", letters):
            return f"/[{letters}]/"
        case ("rule", name):
            return name
        case ("group", alternatives):
            return "(" + " | ".join(" ".join(map(spelt, items)) for items in alternatives) + ")"
    _, inner, least, most = item
    sign = {(0, None): "*", (1, None): "+", (0, 1): "?"}.get((least, most), f"~{least}..{most}")
    return f"({spelt(inner)}){sign}"


def random_toy(random, regular=False, weighted=False, exact=False):
    names = [f"r{index}" for index in range(random.randint(1, 3))]

    def item(usable, depth=0):
        kind = random.choice(["text"] * 3 + ["set", "rule", "rule"] + ["repeat", "group"][depth:])
        if kind == "rule" and usable:
            return ("rule", random.choice(usable))
        if kind == "repeat":
            counts = random.choice([(0, None), (1, None), (0, 1), (1, 3), (2, 2)])
            return ("repeat", item(usable, 2), *counts)
        if kind == "group":
            return ("group", [sequence(usable, depth + 1) for _ in range(2)])
        if kind == "set":
            return ("set", LETTERS)
        return ("text", "".join(random.choices(LETTERS, k=random.choice([1, 1, 1, 2]))))

    def sequence(usable, depth=0):
        return [item(usable, depth) for _ in range(random.choice([0, 1, 1, 2, 2, 3]))]

    def alternative(index):
        items = sequence(names[index + 1 :] if regular else names)
        if regular and random.random() < 0.4:
            items.insert(random.choice([0, len(items)]), ("rule", names[index]))
        return items

    toy = Toy(
        {
            name: [alternative(i) for _ in range(random.randint(1, 3))]
            for i, name in enumerate(names)
        }
    )
    if weighted:
        toy.weights = {
            name: [random.randint(1, 5) for _ in ways] for name, ways in toy.rules.items()
        }
    if exact:
        toy.exact = {name for name in names[1:] if random.random() < 0.6}
    return toy


def language(toy, longest, add=max, rounds=1000):
    """Return {string: probability} up to a length, joining derivations by `add`.

    Exact parts are in capitals, and each of their symbols but the first has "-" before it.
    """
    known = {name: {} for name in toy.rules}

    def size(string):
        return len(string) - string.count("-")

    def either(weighted):
        result = defaultdict(float)
        for weight, strings in weighted:
            for string, chance in strings.items():
                result[string] = add(result[string], weight * chance)
        return dict(result)

    def joined(*parts):
        result = {"": 1.0}
        for part in parts:
            result = either(
                (
                    chance,
                    {left + right: p for right, p in part.items() if size(left + right) <= longest},
                )
                for left, chance in result.items()
            )
        return result

    def strings(item):
        match item:
            case ("text", text):
                return {text: 1.0}
            case ("set", letters):
                return dict.fromkeys(letters, 1 / len(letters))
            case ("rule", name):
                return known[name]
            case ("group", ways):
                return either((1 / len(ways), joined(*map(strings, way))) for way in ways)
        _, inner, least, most = item
        one = strings(inner)
        if most is not None:
            counts = range(least, most + 1)
            return either((1 / len(counts), joined(*[one] * count)) for count in counts)
        loop = {}
        while not close(loop, more := either([(0.5, one), (0.5, joined(loop, one))])):
            loop = more
        return loop if least else either([(0.5, {"": 1.0}), (0.5, loop)])

    def rule(name):
        weights = toy.weights.get(name, [1] * len(toy.rules[name]))
        ways = zip(weights, toy.rules[name], strict=True)
        result = either((w / sum(weights), joined(*map(strings, way))) for w, way in ways)
        if name in toy.exact:
            return either((p, {"-".join(s.replace("-", "").upper()): 1}) for s, p in result.items())
        return result

    for _ in range(rounds):
        before = dict(known)
        for name in reversed(toy.rules):
            known[name] = rule(name)
        if all(close(before[name], known[name]) for name in known):
            return known["r0"]
    return None


def close(one, other):
    return one.keys() == other.keys() and all(
        math.isclose(one[k], other[k], rel_tol=1e-11) for k in one
    )


def edit_cost(row, marked, substitute=1, insert=1, delete=1, pairs=None):
    """Return the cost of turning a row into a string as `language` marks it."""
    costs = [index * delete if index else 0 for index in range(len(row) + 1)]
    for place, symbol in enumerate(marked):
        if symbol == "-":
            continue
        fixed, glued = symbol.isupper(), marked[place + 1 : place + 2] == "-"
        new = [math.inf if fixed else costs[0] + insert]
        for index, found in enumerate(row):
            price = math.inf if fixed else (pairs or {}).get(frozenset(found + symbol), substitute)
            options = [costs[index] + (0 if found == symbol.lower() else price)]
            options += [] if fixed else [costs[index + 1] + insert]
            options += [] if glued else [new[index] + delete]
            new.append(min(options))
        costs = new
    return costs[-1]


def all_strings(letters, longest):
    return ["".join(s) for n in range(longest + 1) for s in itertools.product(letters, repeat=n)]

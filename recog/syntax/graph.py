"""Walks over directed graphs. networkx has them too, but takes longer to import than to predict."""

from collections.abc import Callable, Hashable, Iterable, Iterator
from typing import TypeVar

Node = TypeVar("Node", bound=Hashable)


def reachable(starts: Iterable[Node], successors: Callable[[Node], Iterable[Node]]) -> list[Node]:
    """Return the starts and all that they lead to, nearest first."""
    found = list(dict.fromkeys(starts))
    seen = set(found)
    for node in found:
        for successor in successors(node):
            if successor not in seen:
                seen.add(successor)
                found.append(successor)
    return found


def components(
    starts: Iterable[Node], successors: Callable[[Node], Iterable[Node]]
) -> Iterator[list[Node]]:
    """Yield the strongly connected components, each after all that it leads to (Gabow, 2000)."""
    places: dict[Node, int] = {}
    done: set[Node] = set()
    path: list[Node] = []
    boundaries: list[int] = []
    walk: list[tuple[int, Iterator[Node]]] = [(-1, iter(starts))]
    while walk:
        place, pending = walk[-1]
        for node in pending:
            if node not in places:
                places[node] = len(path)
                boundaries.append(len(path))
                walk.append((len(path), iter(successors(node))))
                path.append(node)
                break
            if node not in done:
                while boundaries[-1] > places[node]:
                    boundaries.pop()
        else:
            walk.pop()
            if boundaries and boundaries[-1] == place:
                boundaries.pop()
                done.update(component := path[place:])
                del path[place:]
                yield component

"""A view's columns, and the table columns that they were made from."""

from dataclasses import dataclass, field

import numpy as np


@dataclass(frozen=True)
class Schema:
    """What a model remembers of a view in order to check new rows against it."""

    name: str
    width: int
    columns: list[str] | None = None
    categories: dict[str, list[str]] = field(default_factory=dict)
    texts: dict[str, list[str]] = field(default_factory=dict)

    def blocks(self) -> tuple[np.ndarray, list[np.ndarray], list[np.ndarray]]:
        """The positions of the numbers, of each category's flags and of each text's word counts.

        >>> columns = ["sex=f", "sex=m", "age", "note: ill"]
        >>> Schema("a", 4, columns, {"sex": ["f", "m"]}, {"note": ["ill"]}).blocks()
        (array([2]), [array([0, 1])], [array([3])])
        """
        if not self.is_mixed:
            return np.arange(self.width), [], []
        where = {name: j for j, name in enumerate(self.columns or ())}
        at = [np.array([where[name] for name in own], np.intp) for own in self.encoded.values()]
        cut = len(self.categories)
        return np.delete(np.arange(self.width), np.hstack(at)), at[:cut], at[cut:]

    @property
    def is_mixed(self) -> bool:
        return bool(self.categories or self.texts)

    @property
    def encoded(self) -> dict[str, list[str]]:
        """The view's columns for each category, and then for each text."""
        return encoded_names(self.categories, self.texts)


def encoded_names(
    categories: dict[str, list[str]], texts: dict[str, list[str]]
) -> dict[str, list[str]]:
    flags = {name: [f"{name}={level}" for level in own] for name, own in categories.items()}
    return flags | {name: [f"{name}: {word}" for word in own] for name, own in texts.items()}


def features(schema: Schema) -> list[str]:
    """The table columns that a view was made from."""
    source = {column: name for name, own in schema.encoded.items() for column in own}
    return list(dict.fromkeys(source.get(column, column) for column in schema.columns or ()))

"""The kinds of table, each as the record of how it is prepared."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class Kind:
    """The steps between a table's cells and its principal components, in their order.

    Attributes:
        curve: What each cell goes through. ``"total"`` is the log of a row scaled to the usual
            total.
        if_normalised: The curve in its place for values that are no raw counts, if it differs.
        offset: Whether a row's mean, its depth or loading, is taken out.
        columns: How columns are weighed: to one spread; halfway there; all alike; by their
            rarity; or as suits each column of a mixed table.
        variable: Whether only the most variable columns are kept.
        is_bag: Whether only a row's direction matters, so that it is scaled to unit length.
        depth_match: The correlation with the rows' depth from which a component is dropped.
        is_discrete: Whether some columns have so few values that neighbours agree on them exactly.
    """

    curve: Literal["none", "sqrt", "log", "total", "sign"] = "none"
    if_normalised: Literal["none", "sqrt"] | None = None
    offset: bool = False
    columns: Literal["standardise", "soften", "keep", "idf", "each"] = "standardise"
    variable: bool = False
    is_bag: bool = False
    depth_match: float | None = None
    is_discrete: bool = False

    @property
    def removes_level(self) -> bool:
        return self.offset or self.is_bag

    def steps(self, curve: str) -> str:
        """What is done, in words, given the curve that suits the values."""
        if self.columns == "each":
            return "standardise numbers, weigh levels and words by their rarity"
        words = [
            _WORDS.get(curve),
            self.offset and "remove each row's level",
            self.variable and "variable genes",
            _WORDS[self.columns],
            self.is_bag and "unit rows",
        ]
        return ", ".join(word for word in words if word)


_WORDS = {
    "sqrt": "square root",
    "log": "log of counts",
    "total": "equal row totals, log",
    "sign": "open or closed",
    "standardise": "standardise columns",
    "soften": "divide columns by the root of their spread",
    "keep": "keep the columns' scales",
    "idf": "weigh columns by their rarity",
}

KINDS = {
    "continuous": Kind(),
    "embedding": Kind(columns="keep"),
    "intensities": Kind(offset=True, columns="soften"),
    "amounts": Kind("sqrt"),
    "histogram": Kind("sqrt", columns="keep"),
    "abundances": Kind("sqrt", offset=True, columns="soften"),
    "binary": Kind(columns="keep", is_discrete=True),
    "mixed": Kind("sqrt", columns="each", is_discrete=True),
    "words": Kind("log", "sqrt", columns="idf", is_bag=True),
    "graph": Kind("log", "none", columns="idf", is_bag=True),
    "peaks": Kind("sign", columns="idf", is_bag=True, depth_match=0.75),
    "rna": Kind("total", "none", columns="idf", variable=True, is_bag=True, depth_match=0.9),
    "antibody": Kind("log", "none", offset=True, columns="keep"),
    "direction": Kind(columns="keep", is_bag=True),
}

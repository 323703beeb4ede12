"""Tables as Markdown and LaTeX. Users' names stay text in both."""

import re

import pandas as pd

LATEX = {
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "±": r"$\pm$",
}


def _cells(table: pd.DataFrame) -> list[list[str]]:
    def text(value: object) -> str:
        if isinstance(value, float):
            return "" if pd.isna(value) else f"{value:.{3 if abs(value) < 10 else 1}f}"
        return " ".join(str(value).split())

    return [[text(value) for value in row] for row in [table.columns, *table.itertuples(False)]]


def markdown(table: pd.DataFrame) -> str:
    rows = [[re.sub(r"[\\|<>\[\]`*&]", r"\\\g<0>", cell) for cell in row] for row in _cells(table)]
    rows.insert(1, ["---"] * table.shape[1])
    return "".join(f"| {' | '.join(row)} |\n" for row in rows)


def latex(table: pd.DataFrame) -> str:
    """A ``tabular`` for the booktabs package."""

    def line(row: list[str]) -> str:
        return (
            " & ".join(
                re.sub(r"[\\~^±&%$#_{}]", lambda m: LATEX.get(m[0], "\\" + m[0]), cell)
                for cell in row
            )
            + r" \\"
        )

    header, *body = map(line, _cells(table))
    start = rf"\begin{{tabular}}{{l{'c' * (table.shape[1] - 1)}}}"
    return "\n".join(
        [start, r"\toprule", header, r"\midrule", *body, r"\bottomrule", r"\end{tabular}", ""]
    )

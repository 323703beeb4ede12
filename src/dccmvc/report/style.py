"""Colours, shapes and fonts. A colour never stands alone: a shape, number or word goes with it."""

from typing import Any

import numpy as np
from matplotlib import colormaps, font_manager, rcParams

# Okabe and Ito's colours for colour-blind readers, without the pale yellow; then darker and paler
# ones. Their number has no factor in common with that of the shapes, so a pair repeats late.
COLOURS = [
    *("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#555555"),
    *("#332288", "#999933", "#882255", "#6fd0b8", "#8c510a", "#aa44cc", "#115522"),
    *("#ff8f80", "#a99cf0", "#86c91e", "#000000"),
]
ABSENT = "#cfd3d8"
SHAPES = [("o", "●"), ("^", "▲"), ("s", "■"), ("D", "◆"), ("v", "▼")]
DASHES = ["-", "--", "-.", ":"]
SHARES = {"shared": COLOURS[0], "private": COLOURS[4], "unexplained": "#e3e6ea"}
SIGNED, COUNTED = "RdBu_r", "Blues"
EFFECT_LIMIT = 3.0  # larger effects have the same colour
WIDE_FONTS = (
    "Noto Sans",
    "Source Han Sans",
    "WenQuanYi",
    "Droid Sans Fallback",
    "Arial Unicode",
    "PingFang",
    "Hiragino Sans",
    "Microsoft YaHei",
    "Yu Gothic",
    "Malgun Gothic",
    "Nirmala UI",
)


def colour(i: int) -> str:
    return COLOURS[i % len(COLOURS)]


def shape(i: int) -> tuple[str, str]:
    """A matplotlib marker, and the character that looks like it."""
    return SHAPES[i % len(SHAPES)]


def p_value(value: float, equals: str = "") -> str:
    """A p-value in two figures.

    >>> [p_value(p) for p in (1, 0.0123, 3.21e-9, 0)]
    ['1', '0.012', '3.2e-09', '< 1e-300']
    """
    if np.isnan(value):
        return "not defined"
    return "< 1e-300" if value < 1e-300 else f"{equals}{value:.2g}"


def shades(scale: str, levels: np.ndarray) -> list[list[str]]:
    """The CSS of table cells at levels from 0 to 1, with text that is legible on each."""
    rgb = colormaps[scale](np.nan_to_num(levels, nan=0.5))[..., :3]
    is_dark = rgb**2.2 @ [0.2126, 0.7152, 0.0722] < 0.18
    codes = (255 * rgb).astype(int) @ [1 << 16, 1 << 8, 1]
    return [
        [f"background:#{code:06x}{';color:#fff' * dark}" for code, dark in zip(*row, strict=True)]
        for row in zip(codes.tolist(), is_dark.tolist(), strict=True)
    ]


def plain_text() -> dict[str, Any]:
    """Text properties for users' names: no mathtext, and installed fonts for other scripts."""
    fonts = {f.name for f in font_manager.fontManager.ttflist if f.name.startswith(WIDE_FONTS)}
    families = [*rcParams["font.family"], *sorted(fonts)]
    return {"parse_math": False, "usetex": False, "fontfamily": families}

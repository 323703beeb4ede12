"""Shorten users' names so that they can still be told apart."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable
from itertools import takewhile

ON_PAGE, IN_FIGURE = 48, 28
UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\u2028\u2029\ud800-\udfff\ufffe\uffff]")


def shorten(names: Iterable[object], limit: int = IN_FIGURE) -> list[str]:
    """A long name loses its middle, unless that is where it differs from another.

    >>> shorten([f"expression_of_{gene}_in_the_tumour" for gene in ("TP53", "KRAS")] + ["a"], 20)
    ['expr…of_TP53_in…mour', 'expr…of_KRAS_in…mour', 'a']
    """
    texts, half, end = [str(name) for name in names], limit // 2, limit // 5
    alike = defaultdict(list)
    for text in dict.fromkeys(texts):
        alike[text if len(text) <= limit else f"{text[:half]}…{text[1 - half :]}"].append(text)
    short = {}
    for usual, group in alike.items():
        same = takewhile(lambda letters: len(set(letters)) == 1, zip(*group, strict=False))
        start = max(end, len(list(same)) - 3)
        for text in group:
            parts = text[:end], text[start : start + limit - 2 * end - 2], text[-end:]
            short[text] = UNPRINTABLE.sub(" ", "…".join(parts) if len(group) > 1 else usual)
    total, seen = Counter(short.values()), Counter[str]()
    for text, own in short.items():
        seen[own] += 1
        short[text] = f"{own} ({seen[own]})" if total[own] > 1 else own
    return [short[text] for text in texts]

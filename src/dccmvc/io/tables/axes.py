"""What a list of names is of: features, such as genes, probes and peaks, or samples."""

import re
from collections import Counter
from collections.abc import Sequence
from typing import TypeAlias

import numpy as np
import pandas as pd

from dccmvc.matrices import spaced

Names: TypeAlias = Sequence[str] | np.ndarray | pd.Index
SURE, LIKELY, HINT = 2.0, 1.0, 0.25
PROBED = 400

_FEATURES = re.compile(
    r"ENS[A-Z]*[GTP]\d+.*|[NX][MRP]_\d+.*|FB(gn|tr)\d+|WBGene\d+|AT[1-5CM]G\d{5}.*|"
    r"Y[A-P][LR]\d{3}[WC].*|\w+_at|ILMN_\d+|A_\d\d_P\d+|cg\d{8}.*|(?-i:rs)\d{3,}|LOC_\w+|TRINITY_\w+|[A-Z][\w.-]*\|\d+|"
    r"(\d\d?|[XYM]):\d{3,}([:_-]\d+|[:_][ACGT]+[:_>/][ACGT]+)|chr\w+[:_-]\d+[:_-]\d+|"
    r"([a-z]{3}[-.])?(mir|let)[-.]\d.*|MIMAT\d+|HMDB\d+|GO:\d+|[kd]__\w.*|"
    r"(gene|feature|feat|probe|protein|prot|peak|otu|asv|metabolite|cpg|mirna|marker|transcript|"
    r"snp|variable)[ _.-]?\d+",
    re.IGNORECASE,
)
_UNIPROT = re.compile(r"[OQ]\d(?!\d{4})[A-Z\d]{3}\d(-\d+|;.*)?|A0A\w{7}")
# Gene families and much-studied genes. Any long list of symbols has some of several.
_SYMBOLS = re.compile(
    r"(ZNF|SLC|LINC|LOC|TMEM|CCDC|FAM|RP[LS]|MRP[LS]|KRT|COL|CYP|ABC[A-G]|ADAMT?S?|ANKRD|ARHGAP|"
    r"ATP|CD|CDK|CDKN|CDH|CCN[A-E]|CCL|CCR|CXC[LR]|IL|ITG[AB]|KCN[A-Z]|KIF|MAP\d?K|MMP|NDUF[A-V]|"
    r"PSM[A-D]|RAB|S100A|SERPIN[A-I]|SOX|FOX[A-P]|HOX[A-D]|GATA|TNFR?SF|TRIM|USP|WDR|WNT|FGFR?|"
    r"EIF|DDX|GPR|PTPN|PIK3[CR]|ERBB|BRCA|NOTCH|SMAD|STAT|IRF|JAK|AKT|IDH|KMT|ARID|BCL|TP|ESR)"
    r"(?:[1-9]\d{0,2}|(?<=LINC)\d{5}|(?<=LOC)\d{5,}|A)(?:[A-Z]{1,2}\d{0,2})?|"
    r"(HLA|MT)-\w+|C(?:\d+|X)(orf)\d+|(OR)\d+[A-Z]\d+|(GM)\d{3,5}|\d{7}[A-Z]\d\d(RIK)|"
    r"(ACTB|GAPDH|B2M|MALAT1|EGFR|[KNH]RAS|BRAF|PTEN|MYC|APC|ATM|RB1|NF1|VHL|PGR|MKI67|VIM|EPCAM|"
    r"PTPRC|LYZ|NKG7|GNLY|MS4A1|CTNNB1|A1BG|A2M|AAAS|AACS|TTN|MUC16|SF3B1|TNF|IFNG|VEGFA)",
    re.IGNORECASE,
)
_SAMPLES = re.compile(
    r"(.*[^A-Z])?[ACGT]{12,24}([^A-Z].*)?|(TCGA|TARGET|GTEX)[-.]\w\w.*|(GSM|[SED]R[RSX]|SAMN)\d+.*|"
    r"ACH-\d{6}|MB-\d{4}|.*\.(bam|sam|cram|CEL|cel|idat|fcs|fastq|fq|mzML)(\.gz)?"
)
_NUMBERED_SAMPLES = re.compile(
    r"(sample|patient|subject|donor|cell|tumou?r|mouse|case|control|ctrl|normal|individual|"
    r"participant|specimen)[ _.-]?[a-z]?\d+([_.-]\w{1,4})*|.*[ _.-]rep(licate)?[ _.-]?\d+",
    re.IGNORECASE,
)
_SAMPLE_HINT = re.compile(r"([sS]|P|[pP]t|[pP]at|ID|id)[_-]?\d+")
_FEATURE_HINT = re.compile(r"([fgxv]|PC|dim)_?\d+|[a-z_ ]{2,}")


def leaning(names: Names) -> float:
    """Above 0 for features and below for samples, by ``SURE``, ``LIKELY`` or ``HINT``.

    >>> lists = ["TP53", "CD4", "EGFR"], ["GSM1", "GSM2"], ["CD1", "CD2", "CD3"], ["S1", "S2"]
    >>> [leaning(names) for names in lists]
    [2.0, -2.0, 0.0, -0.25]
    """
    some = [str(names[i]) for i in spaced(len(names), PROBED)]

    def share(pattern: re.Pattern[str]) -> float:
        return sum(map(bool, map(pattern.fullmatch, some))) / max(1, len(some))

    found = [own[own.lastindex or 0].upper() for own in map(_SYMBOLS.fullmatch, some) if own]
    are_symbols = len(set(found)) >= 3 and len(found) >= 0.04 * len(some)
    if share(_SAMPLES) > 0.5:
        return -SURE
    if are_symbols or share(_FEATURES) > 0.5 or share(_UNIPROT) > 0.2:
        return SURE
    if share(_NUMBERED_SAMPLES) > 0.7:
        return -LIKELY
    return HINT * ((share(_FEATURE_HINT) > 0.5) - (share(_SAMPLE_HINT) > 0.5))


def style(names: Names) -> str | None:
    """What most of the names are with their numbers taken out, if they are numbered alike.

    >>> style(["H045", "H109"]), style(["age", "height"])
    ('H#', None)
    """
    forms = [re.sub(r"\d+", "#", str(names[i])) for i in spaced(len(names), PROBED)]
    form, count = Counter(forms).most_common(1)[0] if forms else ("", 0)
    return form if "#" in form and count > len(forms) / 2 else None


def are_words(names: Names) -> bool:
    """Whether most names have no number in them, as those of measurements and few samples' do."""
    some = [str(names[i]) for i in spaced(len(names), PROBED)]
    return 2 * sum(not re.search(r"\d", name) for name in some) > len(some)

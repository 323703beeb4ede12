"""What the name of a column, variable or file says about its role."""

import re
from functools import lru_cache

_THING = (
    "sample|patient|subject|participant|respondent|specimen|cell|barcode|item|record|case|"
    "customer|user|person|individual|obs|observation|row|doc|document|donor"
)
_SAMPLE = re.compile(rf"({_THING})( ?(id|name|no|nr|number|code|barcode)s?)?|samples|barcodes")
_IDENTIFIER = re.compile(r"(.* )?(id|ids|uuid|identifier)|id .*|index|idx|unnamed 0|no|nr|")
_FEATURE = re.compile(
    r"((hugo|hgnc|mgi|ensembl|entrez|ncbi|external|official|majority|uniprot|refseq|pg) ?)?"
    r"(gene|feature|probe|probe ?set|protein|peak|variable|marker|symbol|transcript|mi ?rna|cpg|"
    r"otu|asv|metabolite|interval|locus|clade|taxon|compound|analyte)s?"
    r"( ?(ids?|names?|symbols?|groups?|tags?))?|id ref|ilmn id|"
    r"composite element ref|hybridization ref|(target|entrez|ensembl|tracking|entity stable) ?id"
)
_GENES = re.compile(r"gene|hugo|entrez|ensembl|id ref|transcript|otu|asv|mi ?rna|cpg|element ref")
_ABOUT_FEATURES = re.compile(
    r"(.* )?(chr|chrom|chromosome|seqnames?|strand|cytoband|band|locus|entrez|ensembl|refseq|"
    r"description|biotype|accession|symbol)( \D*)?|((gene|transcript|exon|effective|chrom|tx|peak|"
    r"genomic) ?)?(start|end|stop|length|width|pos|position|coordinate|gc|gc content|type|ids?|"
    r"name)( bp)?|mapinfo|base ?mean|log2? ?(fc|fold ?change|cpm)|lfc ?se|ave ?expr|"
    r"(adj )?[pq] ?(val(ue)?|adj)|fdr|stat|tpm|fpkm|num ?reads|(est|expected) counts?|"
    r"eff length|(grand |row ?)?(totals?|sum|mean|average)"
)
_LABEL = re.compile(
    r"((true|class|cluster|cell) ?)?(labels?|class|classes|truth|target|cluster)( ?ids?)?|"
    r"gt|gnd|ground ?truth|truelabels?|y ?true|subtype|cell ?type"
)
_ANNOTATION = re.compile(
    r"(.* )?(labels?|cluster|subtype|cell ?type|batch|ground ?truth|annotation)"
    r"( ?(l?\d|name|no|nr|number|code))?|(class|target) ?(name|code)|(seurat )?clusters|"
    r"(leiden|louvain)( .*)?|diagnosis|outcome|plate( ?(no|nr|number))?"
)
_GROUP = re.compile(r"y|group|species|phenotype|disease")
_DATE = re.compile(r"\b(date|datetime|timestamp|dob)\b")
_ANNOTATIONS = re.compile(
    r"\b(labels?|class(es)?|truth|targets?|clusters|subtypes?|meta|metadata|annot|annotations?|"
    r"batch(es)?|pheno(types?|data)?|cell ?types?|sample ?(info|sheet)|coldata|obs|design|readme|"
    r"notes)\b|^(y|gt|gnd|samples|info|ids?|barcodes)$"
)


@lru_cache(maxsize=2**16)
def plain_words(name: str) -> str:
    """``SampleID`` and ``sample_id`` both give ``sample id``."""
    return " ".join(re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z]{2})(?=[A-Z])", " ", name).lower()))


def names_samples(name: str) -> bool:
    """Such as ``sample`` or ``patient_id``."""
    return bool(_SAMPLE.fullmatch(plain_words(name)))


def names_ids(name: str) -> bool:
    """Such as ``id``, ``plate_id``, ``barcode`` or no name at all."""
    words = plain_words(name)
    if name == "NO" or (not words and name.strip() not in ("", "#")):  # nitric oxide; a symbol
        return False
    return bool(_SAMPLE.fullmatch(words) or _IDENTIFIER.fullmatch(words))


def names_rows(name: str) -> bool:
    """Whether this may head the first column, whichever way the table lies."""
    return names_ids(name) or plain_words(name) == "name" or names_features(name)


def names_features(name: str) -> bool:
    """Such as ``gene_id``, ``Hugo_Symbol`` or ``ID_REF``."""
    return bool(_FEATURE.fullmatch(plain_words(name)))


def names_genes(name: str) -> bool:
    """Those of them that no other field has, unlike ``probe`` or ``symbol``."""
    return names_features(name) and bool(_GENES.search(plain_words(name)))


def describes_features(name: str) -> bool:
    """Whether a column of a table with features in rows is no sample, such as ``Length``."""
    return names_features(name) or bool(_ABOUT_FEATURES.fullmatch(plain_words(name)))


def names_labels(name: str) -> bool:
    """Such as ``label``, ``class`` or ``gt``."""
    return bool(_LABEL.fullmatch(plain_words(name)))


@lru_cache(maxsize=2**16)
def named_role(name: str) -> str | None:
    """What a column of text or whole numbers is, if its name says that it is no feature."""
    if names_labels(name):
        return "labels"
    if names_ids(name):
        return "an identifier"
    return "an annotation" if _ANNOTATION.fullmatch(plain_words(name)) else None


def names_groups(name: str) -> bool:
    """Such as ``species`` or ``y``: labels above text, though maybe a measurement above numbers."""
    return bool(_GROUP.fullmatch(plain_words(name)))


def names_dates(name: str) -> bool:
    """Such as ``visit_date``."""
    return bool(_DATE.search(plain_words(name)))


def names_annotations(name: str) -> bool:
    """Whether a file or sheet of this name describes the samples, such as ``cll_metadata``."""
    return bool(_ANNOTATIONS.search(plain_words(name)))

r"""Tables as LaTeX for a paper, and the BibTeX entries that they cite.

The LaTeX tables need the packages `booktabs` and `adjustbox`. Each has a label that is made from
its title, such as `tab:ostc-leaderboard-by-f1`. Published methods, datasets and metrics are spelled
as papers spell them, and `--name` sets the spelling of any name. A method with a citation gets a
`\cite`, whose entry is in the `.bib` output. A table that is too wide or long for a page is shrunk.
"""

import re
from collections.abc import Iterable, Mapping
from itertools import groupby

from bolt_core.registry import installed
from bolt_report.table import PARTIAL, Table
from bolt_report.text_formats import cells, one_line

_ESCAPES = str.maketrans(
    {character: f"\\{character}" for character in "&%$#_{}"}
    | {
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        "[": "{[}",
        "]": "{]}",
        "*": "{*}",
        "±": r"$\pm$",
        PARTIAL: r"$^\dagger$",
    }
)
# Names as papers spell them. Each differs from ours only in its capitals.
_SPELLINGS = """
    DOC DeepUnk ADB SCL AB KNNCon DyEn DeepAligned GeoID SDC DPN TAN LOOP ALUP
    LLM-MSP LLM-OpenMax LLM-TempScale LLM-Energy LLM-LogitNorm LLM-Entropy LLM-KLMatching
    LLM-MaxLogit LLM-Mahalanobis LLM-KNN LLM-RMD LLM-ViM LLM-ReAct LLM-DICE LLM-GEN LLM-fDBD LLM-NCI
    BiEncoder-Cosine BiEncoder-Euclidean BiEncoder-Entropy BiEncoder-LOF BiEncoder-Maha
    BiEncoder-PCA-Cosine BiEncoder-PCA-Euclidean BiEncoder-PCA-Entropy
    BED-MSP BED-Binary-MSP BED-Entropy BED-DOC BED-TrustScore BED-LOF BED-KNN BED-ADB BED-RAKE
    20NG THUCNews Yahoo X-Topic BANKING CLINC StackOverflow HWU TREC ECDT MCID DBPedia
    CLINC150 ROSTD SNIPS MiniLM MPNet BERT
    F1 K-F1 N-F1 ACC K-ACC N-ACC H-score ARI NMI MCC AUROC AUPR FPR90 FPR95
"""
_DISPLAY_NAMES = {name.lower(): name for name in _SPELLINGS.split()}
_WORD = re.compile(r"(?<![^\s\[])[^\s\[\],]+")
_ACRONYM = re.compile(r"\w+[A-Z]\w*")
_CITATION = re.compile(
    r"(?P<authors>.+?), (?P<venue>[^,]*?) ?(?P<year>\d{4}|arXiv:[\d.]+), (?P<title>.+)"
)


def latex(tables: Iterable[Table], names: Mapping[str, str]) -> str:
    """Needs the booktabs and adjustbox packages. `names` adds to the display names."""
    keys = {spec.name: _key(spec.citation) for spec in installed().methods() if spec.citation}
    return "\n\n".join(_table(table, {**_DISPLAY_NAMES, **names}, keys) for table in tables)


def bibtex(methods: Iterable[str]) -> str:
    """An entry for each paper behind these methods, with what its plugin says of it."""
    citations = {spec.name: spec.citation for spec in installed().methods()}
    entries = {}
    for citation in filter(None, map(citations.get, methods)):
        facts = {name: _escape(value) for name, value in _facts(citation).items() if value}
        if "title" in facts:
            # Most styles put a title in lower case, except for what is in braces.
            facts["title"] = _ACRONYM.sub(r"{\g<0>}", facts["title"])
        lines = [f"  {name} = {{{value}}}," for name, value in facts.items()]
        entries[_key(citation)] = "\n".join([f"@misc{{{_key(citation)},", *lines, "}"])
    return "\n\n".join(
        ["% The methods in a BOLT report.", *map(entries.__getitem__, sorted(entries))]
    )


def _table(table: Table, names: Mapping[str, str], keys: Mapping[str, str]) -> str:
    def displayed(text: str) -> str:
        return _escape(_WORD.sub(lambda word: names.get(word[0], word[0]), text))

    header, *body = cells(table, displayed, r"\textbf{{{}}}")
    for shown, row in zip(body, table.rows, strict=True):
        for column, heading in enumerate(table.header):
            key = keys.get(re.split("[ +]", str(row[column]))[0])
            if key and heading in ("method", "by"):
                shown[column] += rf"~\cite{{{key}}}"
    spans, rules, start = [], [], 1
    for group, members in groupby(table.groups):
        width = len(list(members))
        spans.append(rf"\multicolumn{{{width}}}{{c}}{{{displayed(group)}}}")
        rules += [rf"\cmidrule(lr){{{start}-{start + width - 1}}}"] * bool(group)
        start += width
    if table.groups:
        header = [
            displayed(h.removeprefix(g)) for h, g in zip(table.header, table.groups, strict=True)
        ]

    def line(row: Iterable[str]) -> str:
        return " & ".join(row) + r" \\"

    alignment = "".join("r" if is_numeric else "l" for is_numeric in table.is_numeric)
    caption = " ".join([f"{displayed(table.title)}.", *map(_escape, table.notes)])
    label = "-".join(re.findall("[a-z0-9]+", table.title.lower()))
    return "\n".join(
        [
            r"\begin{table*}\centering",
            rf"\caption{{{caption}}}",
            rf"\label{{tab:{label}}}",
            r"\begin{adjustbox}{max width=\textwidth, max totalheight=0.75\textheight}",
            rf"\begin{{tabular}}{{{alignment}}}",
            r"\toprule",
            *([line(spans), " ".join(rules)] if spans else []),
            *(line(header), r"\midrule", *map(line, body), r"\bottomrule"),
            r"\end{tabular}",
            r"\end{adjustbox}",
            r"\end{table*}",
        ]
    )


def _escape(text: str) -> str:
    return one_line(text).translate(_ESCAPES)


def _facts(citation: str) -> dict[str, str]:
    """BibTeX's fields for "Authors, Venue Year, Title". A citation in another form is a note."""
    if not (parts := _CITATION.fullmatch(citation)):
        return {"note": citation}
    authors = parts["authors"].replace(" et al.", " and others").replace(", ", " and ")
    venue, year = parts["venue"], parts["year"]
    if year.startswith("arXiv:"):
        venue, year = year, f"20{year.removeprefix('arXiv:')[:2]}"
    return {"author": authors, "year": year, "title": parts["title"], "howpublished": venue}


def _key(citation: str) -> str:
    """The first author, the year and the title's first word, as in `shu2017doc`."""
    values = list(_facts(citation).values())[:3]
    values[2:] = [re.sub("^(A|An|The|On) ", "", title) for title in values[2:]]
    return "".join(word for value in values for word in re.findall("[a-z0-9]+", value.lower())[:1])

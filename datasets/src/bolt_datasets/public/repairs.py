"""Corrections to the published 20NG and TREC files."""

import re

from bolt_core.dataset import Rows

# The published ids come from an older list of 47 classes, but were named from the list of 50.
# The older list merges the three `other` classes and the two `desc` ones, so those get no prefix.
TREC_NAMES = {
    "ABBR:abb": "DESC:manner",
    "ABBR:exp": "ENTY:cremat",
    "ENTY:animal": "ENTY:animal",
    "ENTY:body": "ABBR:exp",
    "ENTY:color": "HUM:ind",
    "ENTY:cremat": "HUM:gr",
    "ENTY:currency": "HUM:title",
    "ENTY:dismed": "DESC:def",
    "ENTY:event": "NUM:date",
    "ENTY:food": "DESC:reason",
    "ENTY:instru": "ENTY:event",
    "ENTY:lang": "LOC:state",
    "ENTY:letter": "desc",
    "ENTY:other": "NUM:count",
    "ENTY:plant": "other",
    "ENTY:product": "ENTY:letter",
    "ENTY:religion": "ENTY:religion",
    "ENTY:sport": "ENTY:food",
    "ENTY:substance": "LOC:country",
    "ENTY:symbol": "ENTY:color",
    "ENTY:techmeth": "ENTY:termeq",
    "ENTY:termeq": "LOC:city",
    "ENTY:veh": "ENTY:body",
    "ENTY:word": "ENTY:dismed",
    "DESC:def": "LOC:mount",
    "DESC:desc": "NUM:money",
    "DESC:manner": "ENTY:product",
    "DESC:reason": "NUM:period",
    "HUM:gr": "ENTY:substance",
    "HUM:ind": "ENTY:sport",
    "HUM:title": "ENTY:plant",
    "HUM:desc": "ENTY:techmeth",
    "LOC:city": "NUM:volsize",
    "LOC:country": "ENTY:instru",
    "LOC:mount": "ABBR:abb",
    "LOC:other": "NUM:speed",
    "LOC:state": "ENTY:word",
    "NUM:code": "ENTY:lang",
    "NUM:count": "NUM:perc",
    "NUM:date": "NUM:code",
    "NUM:dist": "NUM:dist",
    "NUM:money": "NUM:temp",
    "NUM:ord": "ENTY:symbol",
    "NUM:other": "NUM:ord",
    "NUM:period": "ENTY:veh",
    "NUM:perc": "NUM:weight",
    "NUM:speed": "ENTY:currency",
}

_DOCUMENT_ID = re.compile(r"^[Dd]ocument_id: ?\d+")


def without_newsgroup_header(rows: Rows) -> Rows:
    """Drop the label that starts each post, and the id after it, whose range betrays it too."""
    texts = [
        _DOCUMENT_ID.sub("", text.removeprefix("Newsgroup:").lstrip().removeprefix(label))
        for text, label in zip(rows.texts, rows.labels, strict=True)
    ]
    return Rows(texts, rows.labels)


def unseen_rows(rows: Rows, *others: Rows) -> list[int]:
    """Positions of the rows whose text is in none of `others`, ignoring case."""
    seen = {text.casefold() for other in others for text in other.texts}
    return [row for row, text in enumerate(rows.texts) if text.casefold() not in seen]

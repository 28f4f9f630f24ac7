"""Names each new cluster by a phrase of its own texts that lies near its centre.

A new cluster is named by a phrase of up to four words from its texts. The candidates are the
phrases that most set it apart from the other clusters, and the one nearest to its centre wins. If
that phrase is in few of its texts, a short typical text is the name instead. No two clusters get
the same name, and none gets that of a known class. Word breaks come from ICU, so Chinese, Japanese
and Thai are read too, and stop words come from the stopwords-iso lists.
"""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace

import numpy as np

from bolt_core.arrays import Floats, Ints
from bolt_encoders.vectors import unit
from bolt_workflow.discovery.clusters import Cluster
from bolt_workflow.discovery.keywords import MOST_CHARACTERS, Phrase, keywords, phrases_by_cluster
from bolt_workflow.discovery.traffic import Traffic

Embed = Callable[[Sequence[str]], Floats]

#: The phrases that are encoded to name the clusters. Many clusters get fewer candidates each.
MOST_PHRASES = 4_000
_MOST_CANDIDATES, _SHARE_OF_SINGLE_WORDS = 24, 0.25
_TEXTS_READ = 200
# A phrase that is in fewer of a cluster's texts says less about it than a short typical text does.
_LEAST_SHARE_OF_TEXTS, _TYPICAL_TEXTS = 0.07, 3
_POWER_OF_COMMONNESS, _BONUS_OF_SEVERAL_WORDS = 0.1, 1.25


def named(
    clusters: list[Cluster],
    cluster_of_text: Ints,
    traffic: Traffic,
    vectors: Floats,
    embed: Embed,
    taken: Iterable[str],
    effort: float = 1,
) -> list[Cluster]:
    """Give all clusters keywords, and the new ones names that differ and are not `taken`.

    `vectors` are what `embed` gave for the traffic's sample. A cluster without a phrase keeps
    the name that it has. An `effort` under 1 reads fewer texts and tries fewer phrases.
    """
    read = int(effort * _TEXTS_READ)
    members = (np.flatnonzero(cluster_of_text == c.cluster)[:read] for c in clusters)
    phrases = phrases_by_cluster(list(map(traffic.texts_of, members)))
    affordable = int(effort * MOST_PHRASES / max(sum(c.is_new for c in clusters), 1))
    most = min(_MOST_CANDIDATES, max(affordable, 1))
    offered = [
        _candidates(own, most) if c.is_new else [] for c, own in zip(clusters, phrases, strict=True)
    ]
    spellings = {phrase.spelling for own in offered for phrase in own}
    # A phrase can be a whole text, which has been encoded already.
    vector_of = dict(zip(traffic.texts_of(traffic.sample), vectors, strict=True))
    if fresh := sorted(spellings.difference(traffic.texts)):
        vector_of.update(zip(fresh, embed(fresh), strict=True))

    # Accepted clusters of one name would become one class.
    used = {name.casefold() for name in taken}
    result = []
    for cluster, own, candidates in zip(clusters, phrases, offered, strict=True):
        name = cluster.name
        if free := [phrase for phrase in candidates if phrase.spelling.casefold() not in used]:
            is_inside = cluster_of_text[traffic.sample] == cluster.cluster
            best = _best(free, vector_of, vectors[is_inside])
            name = best.spelling
            if best.texts < _LEAST_SHARE_OF_TEXTS * min(is_inside.sum(), read):
                texts = traffic.texts_of(traffic.sample[is_inside])
                name = _short_typical(texts, vectors[is_inside], used) or name
            used.add(name.casefold())
        result.append(replace(cluster, name=name, keywords=keywords(own)))
    return result


def _candidates(phrases: list[Phrase], most: int) -> list[Phrase]:
    """Single words are far commoner than phrases, so they get only a share of the places."""
    single = [phrase for phrase in phrases if len(phrase.words) == 1]
    longer = [phrase for phrase in phrases if len(phrase.words) > 1]
    longer = longer[: int(most * (1 - _SHARE_OF_SINGLE_WORDS))]
    return single[: most - len(longer)] + longer


def _best(phrases: list[Phrase], vector_of: dict[str, Floats], members: Floats) -> Phrase:
    """The phrase that is nearest to the members' centre. Near ties go to the more telling one."""
    centre = unit(members).sum(axis=0)
    found = unit(np.array([vector_of.get(phrase.spelling, 0 * centre) for phrase in phrases]))
    preference = [
        phrase.texts**_POWER_OF_COMMONNESS * (_BONUS_OF_SEVERAL_WORDS if phrase.words[1:] else 1)
        for phrase in phrases
    ]
    return phrases[int(np.argmax(np.maximum(found @ centre, 0) * preference))]


def _short_typical(texts: list[str], vectors: Floats, used: set[str]) -> str | None:
    """The most central of the texts that is free and short enough for a name, if it is typical."""
    typical = np.argsort(-vectors @ vectors.mean(axis=0), kind="stable")[:_TYPICAL_TEXTS]
    names = (" ".join(texts[row].split()) for row in typical)
    return next((n for n in names if len(n) <= MOST_CHARACTERS and n.casefold() not in used), None)

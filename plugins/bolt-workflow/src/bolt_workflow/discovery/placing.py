"""Where a discovery's texts are. A discovery stores no parts or nearby texts yet."""

from collections import Counter
from typing import NamedTuple

from bolt_workflow.discovery.stored import StoredDiscovery


class Placed(NamedTuple):
    cluster: int
    text: str
    part: int
    near: int


def placed_rows(discovery: StoredDiscovery) -> Counter[Placed]:
    return Counter({Placed(id_, text, id_, -1): n for (id_, text), n in discovery.texts().items()})

"""What a merge's `into` refers to: a known class, or a new cluster."""

import logging
import re
from collections.abc import Collection
from dataclasses import dataclass
from decimal import Decimal
from functools import cache

from bolt_core.errors import BoltError, unknown_name

#: A known class's name, or a new cluster's id.
Target = str | int

_CLASS, _CLUSTER = "class:", "cluster:"
_NUMBER = re.compile(r"[+-]?[0-9]+(\.[0-9]+)?")

# The review page reads the file again for each request.
_warn_once = cache(logging.getLogger("bolt").warning)


@dataclass(frozen=True)
class MergeTargets:
    classes: Collection[str]
    clusters: Collection[int]

    def find(self, into: str) -> Target:
        found = self._readings(into)
        if not found:
            advice = "Merge into a known class, or a new cluster's number."
            raise unknown_name("class", into, self.classes, advice)
        if len(found) > 1:
            choices = " or ".join(f"'{self.spelling(target)}'" for target in found)
            raise BoltError(f"'{into}' could mean more than one class or cluster. Write {choices}.")
        return found[0]

    def spelling(self, target: Target) -> str:
        """The shortest way to write a target that can mean nothing else."""
        is_class = isinstance(target, str)
        short = str(target) if is_class else f"#{target}"
        if self._readings(short) == [target]:
            return short
        return f"{_CLASS if is_class else _CLUSTER} {target}"

    def migrated(self, into: str) -> str:
        """An `into` of format 1, where a class's exact name came first and a cluster's id next."""
        ids = {str(id_): id_ for id_ in self.clusters}
        target = into if into in self.classes else ids.get(into.removeprefix("#"))
        if target is None:
            return into
        if len(self._readings(into)) > 1:
            others = (self.spelling(other) for other in self._readings(into) if other != target)
            _warn_once(
                f"The merge into '{into}' keeps its meaning, '{self.spelling(target)}'. "
                f"If you meant '{next(others)}', write that."
            )
        return self.spelling(target)

    def _readings(self, into: str) -> list[Target]:
        for prefix, named in ((_CLASS, self._classes_named), (_CLUSTER, self._clusters_named)):
            if into.lower().startswith(prefix) and (found := named(into[len(prefix) :].strip())):
                return found
        return self._classes_named(into) + self._clusters_named(into)

    def _classes_named(self, name: str) -> list[Target]:
        if name in self.classes:
            return [name]
        number = _number(name)
        return [each for each in self.classes if number is not None and _number(each) == number]

    def _clusters_named(self, name: str) -> list[Target]:
        number = _number(name.removeprefix("#"))
        return [id_ for id_ in self.clusters if id_ == number]


def _number(cell: str) -> Decimal | None:
    """Numbers go by their value, because pandas saves 9 as 9.0, and a spreadsheet 007 as 7."""
    return Decimal(cell) if _NUMBER.fullmatch(cell) else None

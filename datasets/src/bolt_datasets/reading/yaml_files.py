"""YAML documents, in which every value but null stays the text that was typed.

A YAML file may have the same layouts as a JSON document. Values such as `no`, `007` and `1:30` stay
text, tags run no code, and a repeated key is an error. It may be nested 50 levels deep, and its
aliases may expand it to ten times its size or to 1 MB, whichever is more.
"""

from collections.abc import Iterator
from typing import Any

import yaml

from bolt_core.errors import BoltError, first_line
from bolt_datasets.reading.source import Source

_LOADER = getattr(yaml, "CBaseLoader", yaml.BaseLoader)
_NULLS = {"", "~", "null"}
_DEEPEST = 50
# How far aliases may enlarge a document: by this factor, or to this many characters.
_MOST_GROWTH, _ALWAYS_ALLOWED = 10, 1_000_000


def yaml_document(source: Source) -> Any:
    text = source.text()
    tree = _Tree(yaml.parse(text, _LOADER), max(_MOST_GROWTH * len(text), _ALWAYS_ALLOWED))
    try:
        documents = [each for each in tree.documents() if each is not None]
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        raise BoltError(
            f"Line {line} of {source.name} cannot be read as YAML: {error.problem}."
        ) from None
    except yaml.YAMLError as error:
        raise BoltError(f"{source.name} cannot be read as YAML: {first_line(error)}.") from None
    if len(documents) > 1:
        raise BoltError(f"{source.name} holds several documents. Remove the --- between them.")
    return documents[0] if documents else []


class _Tree:
    """Builds lists, dicts and texts from the parser's events.

    PyYAML's own loaders drop the first of two equal keys, and limit neither depth nor aliases.
    """

    def __init__(self, events: Iterator[Any], most_characters: int) -> None:
        self._events, self._most_characters = events, most_characters
        self._characters = 0
        self._anchors: dict[str, tuple[Any, int]] = {}

    def documents(self) -> Iterator[Any]:
        for event in self._events:
            if isinstance(event, yaml.NodeEvent):
                yield self._value(event, 0)

    def _value(self, event: Any, depth: int) -> Any:
        if isinstance(event, yaml.AliasEvent):
            return self._repeat(event)
        if depth > _DEEPEST:
            raise _problem(event, f"it is nested more than {_DEEPEST} deep")
        before = self._characters
        self._characters += 1
        value: Any
        if isinstance(event, yaml.ScalarEvent):
            self._characters += len(event.value)
            value = None if not event.style and event.value in _NULLS else event.value
        elif isinstance(event, yaml.SequenceStartEvent):
            value = [self._value(each, depth + 1) for each in self._children()]
        else:
            value = self._mapping(depth + 1)
        if event.anchor:
            self._anchors[event.anchor] = value, self._characters - before
        return value

    def _mapping(self, depth: int) -> dict[str, Any]:
        own: dict[str, Any] = {}
        for event in self._children():
            if not isinstance(event, yaml.ScalarEvent):
                raise _problem(event, "a key must be a name. Put a text with braces in quotes")
            if event.value in own:
                raise _problem(event, f"'{event.value}' is given twice")
            self._value(event, depth)
            own[event.value] = self._value(next(self._events), depth)
        bases = own.pop("<<", [])
        for base in bases if isinstance(bases, list) else [bases]:
            for key, value in base.items() if isinstance(base, dict) else ():
                own.setdefault(key, value)
        return own

    def _repeat(self, alias: Any) -> Any:
        if alias.anchor not in self._anchors:
            raise _problem(alias, f"*{alias.anchor} names nothing. Put such a text in quotes")
        value, characters = self._anchors[alias.anchor]
        self._characters += characters
        if self._characters > self._most_characters:
            raise _problem(alias, f"its aliases make it over {_MOST_GROWTH} times as large")
        return value

    def _children(self) -> Iterator[Any]:
        while not isinstance(event := next(self._events), yaml.CollectionEndEvent):
            yield event


def _problem(event: Any, problem: str) -> yaml.MarkedYAMLError:
    return yaml.MarkedYAMLError(problem=problem, problem_mark=event.start_mark)

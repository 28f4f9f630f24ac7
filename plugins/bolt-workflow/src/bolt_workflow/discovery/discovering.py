"""Runs a discovery from the user's tables to the described clusters."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import compress
from os import PathLike
from pathlib import Path

import numpy as np

from bolt_core.access import Access
from bolt_core.arrays import Floats
from bolt_core.building import checked_seed, create_method, declared_access, method_spec
from bolt_core.encoder import AnyEncoder
from bolt_core.errors import BoltError
from bolt_core.method import GcdMethod
from bolt_core.predictions import NONE
from bolt_core.specs import MethodSpec
from bolt_core.training_set import most_classes
from bolt_datasets import TableSource, TextColumn, detect_language, open_table
from bolt_encoders.preparing.preparation import Preparation
from bolt_workflow.discovery.atlas import map_points
from bolt_workflow.discovery.clusters import describe, named_by_llm
from bolt_workflow.discovery.dates import read_days
from bolt_workflow.discovery.folder import Discovery, check_destination
from bolt_workflow.discovery.naming import named
from bolt_workflow.discovery.parts import Parts
from bolt_workflow.discovery.sorting import sort_traffic
from bolt_workflow.discovery.stored import NEAR, PART
from bolt_workflow.discovery.timeline import Timeline
from bolt_workflow.discovery.tracking import History, topics_of
from bolt_workflow.discovery.traffic import Traffic
from bolt_workflow.examples import Examples, read_examples
from bolt_workflow.fitted import setting_names
from bolt_workflow.nonsense import all_have_letters, says_nothing
from bolt_workflow.shared_features import SharedFeatures

# Told the class count, gcd-fast is the more accurate.
_DEFAULT_METHOD, _DEFAULT_WITH_A_COUNT = "gcd-open", "gcd-fast"
DEFAULT_MIN_SIZE = 5
MOST_ROWS = 5_000_000
MOST_CLUSTERS = 2_000
_LLM_PREFIX = "llm."


def discover(
    data: TableSource,
    *,
    labeled: TableSource | None = None,
    classes: int | None = None,
    out: str | PathLike[str] | None = None,
    previous: str | PathLike[str] | None = None,
    method: str | MethodSpec | None = None,
    encoder: str | AnyEncoder | None = None,
    settings: Mapping[str, object] | None = None,
    min_size: int = DEFAULT_MIN_SIZE,
    llm: str | None = None,
    text_column: TextColumn = None,
    labeled_text_column: TextColumn = None,
    label_column: str | None = None,
    unknown_label: str | None = None,
    date_column: str | None = None,
    date_order: str | None = None,
    seed: int = 0,
) -> Discovery:
    """Find the new classes in unlabelled texts.

    Each row goes to a known class, to a new cluster, or to neither. The method learns from at most
    20,000 distinct texts, with at most eight near-duplicates of any one, so a topic must be common
    enough to show in such a sample. It then places the other rows. Beyond 50,000 of those, a quick
    model that imitates the method places the ones that it is sure of.

    Args:
        data: A table of up to 5,000,000 texts.
        labeled: A table with examples of the known classes, or just their names. Without it, every
            cluster is new, unless `label_column` names labels in `data` itself.
        classes: How many classes there are, known and new together, up to 2,000. Every cluster is
            then reported, however weak the evidence that it is new. By default, the number is
            estimated.
        out: The folder in which to save the discovery.
        previous: The folder of an earlier discovery, whose clusters keep their ids and names.
        method: A GCD method. The default is `gcd-open`, or `gcd-fast` if `classes` is given.
        min_size: The fewest rows that a new cluster may have.
        llm: A large language model to name and describe the new clusters. Its settings go in
            `settings`, with `llm.` in front.
        labeled_text_column: The text column of `labeled`, if it differs from `text_column`.
        date_column: The column of dates by which rows are counted over time. By default, it is
            found by a name such as `date`.
        date_order: "dmy", "mdy" or "ymd", if the dates do not show their order.
        text_column, label_column, unknown_label, encoder, settings, seed: See :mod:`bolt_workflow`.

    Returns:
        The `Discovery`.

    Example:
        >>> from bolt_workflow import discover
        >>> found = discover("inbox.csv", labeled="labelled.csv", classes=12, encoder="tfidf")
        >>> len(found.classes), len(found.new_clusters)
        (9, 3)
    """
    spec = method_spec(method or (_DEFAULT_METHOD if classes is None else _DEFAULT_WITH_A_COUNT))
    if spec.task != "gcd":
        raise BoltError(f"{spec.name} classifies texts, so it goes with `bolt fit -m`.")
    if min_size < 1 or (classes is not None and not 1 <= classes <= MOST_CLUSTERS):
        raise BoltError(
            f"--min-size must be at least 1, and --classes from 1 to {MOST_CLUSTERS:,}."
        )
    seed = checked_seed(seed)
    settings, llm_settings = _split_settings(settings or {}, llm)
    if llm is not None:
        named_by_llm([], llm, llm_settings)

    table = open_table(data, text_column=text_column, label_column=label_column)
    if labeled is None and label_column is not None:
        labeled = table.read().columns if table.path is None else table.path
    examples = Examples()
    if labeled is not None:
        examples = read_examples(
            labeled,
            text_column=labeled_text_column or text_column,
            label_column=label_column,
            unknown_label=unknown_label,
        )
    elif unknown_label is not None:
        raise BoltError("--unknown-label needs labels. Give --labeled or --label-column.")
    folder = None if out is None else Path(out).expanduser()
    history = None if previous is None else History.open(previous)
    earlier = None if previous is None else Path(previous).expanduser().resolve()
    follows = None if earlier is None else str(earlier)
    if folder is not None:
        check_destination(folder, [table.path, examples.path, earlier], follows)

    rows: list[str] = []
    for batch in table.batches():
        rows += batch.texts
        if len(rows) > MOST_ROWS:
            raise BoltError(f"{table.name} is over the limit of {MOST_ROWS:,} rows. Take a sample.")
    days = read_days(table, date_column, date_order)
    distinct = list(set(rows))
    preparation = Preparation.learn([*examples.rows.texts, *distinct], examples.rows.labels)
    prepared = dict(zip(distinct, preparation(distinct), strict=True))
    examples = examples.prepared(preparation)
    is_empty = says_nothing([prepared[row] for row in rows], all_have_letters(examples.rows.texts))
    traffic = Traffic.of(list(compress(rows, ~is_empty)), prepared, set(examples.rows.texts), seed)
    if len(traffic.sample) < 2:
        raise BoltError(f"{table.name} needs at least two different unlabelled texts with words.")

    pool = replace(examples, unlabelled=traffic.unlabelled())
    language = detect_language([*pool.unlabelled, *examples.rows.texts])
    settings = _usual_settings(spec, examples) | settings
    clusterer = create_method(spec, encoder, settings, language=language, seed=seed)
    assert isinstance(clusterer, GcdMethod)
    most = most_classes(len(examples.classes), len(rows) + len(examples.rows))
    access = declared_access(spec, clusterer)
    if classes is not None and Access.CLASS_COUNT not in access:
        raise BoltError(f"{spec.name} counts the classes itself. Leave out --classes or -m.")
    training = pool.training_set(access, language, classes, most)
    earlier_topics = history.topics if history else []
    remembered = preparation([text for topic in earlier_topics for text in topic.texts])
    shared = SharedFeatures.learn(clusterer, training, [*pool.unlabelled, *remembered])
    shared.fit(clusterer, training)
    sorting = sort_traffic(traffic, examples.rows, shared, clusterer, min_size)

    embedded: dict[str, Floats] = {}

    def embed(texts: Sequence[str]) -> Floats:
        # A cluster and its parts have many phrases in common.
        if fresh := sorted(set(texts) - embedded.keys()):
            embedded.update(zip(fresh, shared.embed(clusterer, preparation(fresh)), strict=True))
        return np.array([embedded[text] for text in texts])

    clusters = describe(sorting, traffic, examples.classes)
    taken = [*examples.classes, *(topic.name for topic in earlier_topics)]
    clusters = named(clusters, sorting.cluster, traffic, sorting.vectors, embed, taken)
    if llm is not None:
        clusters = named_by_llm(clusters, llm, llm_settings)

    topics = topics_of(clusters, sorting, traffic, len(rows))
    if history is not None:
        fresh_ids = [cluster.cluster for cluster in clusters]
        clusters, topics = history.continued(clusters, topics, embed)
        lasting = (cluster.cluster for cluster in clusters)
        sorting = sorting.renumbered(dict(zip(fresh_ids, lasting, strict=True)))
    in_use = {len(examples.classes): "", **{topic.cluster: topic.name for topic in topics}}
    parts = Parts.of(clusters, sorting, traffic, examples.classes, embed, in_use.items())

    pinned = clusterer.encoder.pinned()
    made_with = {
        "method": spec.name,
        "settings": clusterer.settings.as_dict(),
        "encoder": pinned.name,
        "encoder_settings": dict(pinned.settings),
        "language": language,
        "seed": seed,
        "previous": follows,
    }
    position = {text: row for row, text in enumerate(traffic.texts)}
    of_row = np.array([position.get(prepared[text], NONE) for text in rows])
    part = np.where(parts.of_text == sorting.cluster, NONE, parts.of_text)
    ids, part, near = (np.r_[each, NONE][of_row] for each in (sorting.cluster, part, sorting.near))
    discovery = Discovery(
        clusters,
        ids,
        list(examples.classes),
        made_with,
        topics,
        map_points(sorting, traffic),
        table=table,
        source=data,
        parts=parts.halves,
        tree={PART: part, NEAR: near},
        timeline=None if days is None else Timeline.of(days, ids),
    )
    if folder is not None:
        discovery.save(folder)
    return discovery


def _usual_settings(spec: MethodSpec, examples: Examples) -> dict[str, object]:
    """What a user's labelled rows call for, of the settings that the method has."""
    usual: dict[str, object] = {}
    if examples.are_seeds:
        usual["seeds"] = True
    elif examples.classes:
        # They come on top of the traffic, so classes of even size would leave the known ones empty.
        usual["known-share"] = True
    return {name: usual[name] for name in usual.keys() & setting_names(spec)}


def _split_settings(
    settings: Mapping[str, object], llm: str | None
) -> tuple[dict[str, object], dict[str, object]]:
    own = {key: value for key, value in settings.items() if not key.startswith(_LLM_PREFIX)}
    for_llm = {key.removeprefix(_LLM_PREFIX): settings[key] for key in settings if key not in own}
    if for_llm and llm is None:
        raise BoltError("Settings that start with 'llm.' are for naming clusters. Add --llm MODEL.")
    return own, for_llm

"""Folders: the train, dev and test parts in one, and tables that lie in several files."""

import logging
from pathlib import Path

from bolt_core.errors import BoltError
from bolt_datasets.columns import listed
from bolt_datasets.reading.formats import SUFFIXES, YAML
from bolt_datasets.reading.hugging_face import SHARD, check_whole, splits_in
from bolt_datasets.reading.rasa import NLU_KEY
from bolt_datasets.reading.source import Source, unpacked_name

_STEMS = {
    "train": {"train", "training", "training_data"},
    "dev": {"dev", "val", "valid", "validation"},
    "test": {"test", "testing", "test_data"},
}
_OPENING_BYTES = 256

logger = logging.getLogger("bolt")


def find_parts(folder: Path) -> dict[str, Path]:
    """Find the train, dev and test tables in a folder.

    Args:
        folder: A folder with files named like `train.csv`, or with Hugging Face's shards. It is an
            error if it has no train table.

    Returns:
        The path of each part that is there. A folder of Rasa's files is one table, and has no
        parts.

    Example:
        >>> from pathlib import Path
        >>> from bolt_datasets import find_parts
        >>> _ = Path("labelled.csv").rename("train.csv")
        >>> list(find_parts(Path(".")))
        ['train', 'test']
    """
    parts = _parts(folder)
    if "train" not in parts and (parts or not _rasa_files(folder)):
        raise BoltError(
            f"{folder} has no train file. Give a single file, or a folder with files named like "
            "train.csv, dev.csv and test.csv, or like train-00000-of-00001.parquet."
        )
    return parts


def member_files(path: Path) -> list[Path]:
    """List the files of a table that is stored in several.

    Args:
        path: A Rasa folder, or a Hugging Face split such as `FOLDER/train`.

    Returns:
        The files, in order. The list is empty if `path` is itself a file.

    Example:
        >>> from pathlib import Path
        >>> from bolt_datasets import member_files
        >>> _ = Path("labelled.csv").rename("train-00000-of-00001.csv")
        >>> [file.name for file in member_files(Path("train"))]
        ['train-00000-of-00001.csv']
    """
    if not path.exists():
        shards = splits_in(path.parent).get(path.name)
        return check_whole(shards) if shards else []
    if not path.is_dir():
        if (shard := SHARD.fullmatch(path.name)) and int(shard["count"]) > 1:
            whole = path.with_name(shard["split"])
            logger.warning("%s is one shard of several. To read them all, give %s.", path, whole)
        return []
    splits = splits_in(path)
    if len(splits) == 1:
        return check_whole(*splits.values())
    if parts := [path / split for split in splits] or list(_parts(path).values()):
        choice = " or ".join(map(str, parts))
        raise BoltError(f"{path} is a folder. Give one of its parts: {choice}.")
    if files := _rasa_files(path):
        names = listed(file.relative_to(path).as_posix() for file in files)
        logger.info("%s: the examples are read from %s.", path, names)
        return files
    raise BoltError(f"{path} is a folder. Give one of its files.")


def _parts(folder: Path) -> dict[str, Path]:
    names = {file: unpacked_name(file) for file in sorted(folder.iterdir())}
    tables = {file: name for file, name in names.items() if name.suffix.lower() in SUFFIXES}
    if not any(name.stem.lower() in _STEMS["train"] for name in tables.values()):
        splits = [shards[0].with_name(split) for split, shards in splits_in(folder).items()]
        tables |= {split: split for split in splits}
    parts = {}
    for part, stems in _STEMS.items():
        files = [file for file, name in tables.items() if name.stem.lower() in stems]
        # An archive may lie beside its own unpacked copy.
        files = [file for file in files if tables[file] == file] or files
        if len(files) > 1:
            found = ", ".join(file.name for file in files)
            raise BoltError(f"{folder} has several {part} files: {found}. Keep one.")
        if files:
            parts[part] = files[0]
    return parts


def _rasa_files(folder: Path) -> list[Path]:
    """The files with NLU examples. In a project these are below `data`, where Rasa looks."""
    root = folder / "data" if (folder / "data").is_dir() else folder
    # Just any folder, such as a home, is not searched to its depths.
    if not any(map(_has_examples, [*root.glob("*"), *root.glob("nlu/*")])):
        return []
    return list(filter(_has_examples, sorted(root.rglob("*"))))


def _has_examples(file: Path) -> bool:
    suffix = file.suffix.lower()
    is_copy = file.name.startswith(".") or file.parent.name == ".ipynb_checkpoints"
    if is_copy or suffix not in {*YAML, ".json"} or not file.is_file() or not file.stat().st_size:
        return False
    source = Source(str(file))
    if suffix in YAML:
        return any(map(NLU_KEY.match, source.lines()))
    return bool(NLU_KEY.match(source.first_bytes(_OPENING_BYTES).decode(source.encoding, "ignore")))

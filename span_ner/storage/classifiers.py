"""The folder of a transformers token classifier: its files, and what its config says it tags."""

import json
import re
from pathlib import Path
from typing import Any

from span_ner.errors import UserError
from span_ner.formats.shared.tags import parse_tag, prefixed

CONFIG = "config.json"
TOKENIZER = "tokenizer.json"
TOKENIZER_SETTINGS = ("tokenizer_config.json", "special_tokens_map.json", "added_tokens.json")
# What transformers makes a tokenizer from, where there is no tokenizer.json.
VOCABULARIES = (
    *("vocab.txt", "vocab.json", "merges.txt", "bpe.codes"),
    *("sentencepiece.bpe.model", "spiece.model", "spm.model", "tokenizer.model"),
)
# In the order that transformers prefers them. An index names the shards.
WEIGHTS = (
    *("model.safetensors", "model.safetensors.index.json"),
    *("pytorch_model.bin", "pytorch_model.bin.index.json"),
)

_UNNAMED = re.compile(r"LABEL_\d+|\d+")
_OUTSIDE = re.compile(r"(?i)[o0_-]?|outside")
# Some training scripts have tags for padding, and for a word's later pieces.
_FILLER = re.compile(r"\[(PAD|CLS|SEP|UNK)\]|</?(s|pad|unk)>|PAD|X")


def is_transformers_model(path: Path) -> bool:
    """Whether this is a folder that `save_pretrained` wrote, whatever the model's task."""
    return not {"architectures", "model_type"}.isdisjoint(_read(path / CONFIG))


def shown_name(folder: Path) -> str:
    """For messages. One in Hugging Face's cache goes by its name on the Hub."""
    cached = re.search(r"/models--([^/]+)/snapshots/\w+$", folder.as_posix())
    return cached[1].replace("--", "/") if cached else str(folder)


def classifier_files(folder: Path) -> list[Path]:
    """Those that loading reads."""
    names = [CONFIG, TOKENIZER, *TOKENIZER_SETTINGS, *VOCABULARIES]
    if weights := next((name for name in WEIGHTS if (folder / name).is_file()), None):
        names += [weights, *shards(folder / weights)]
    return [folder / name for name in names if (folder / name).is_file()]


def shards(weights: Path) -> list[str]:
    """The files that an index of weights names."""
    index = _read(weights).get("weight_map") if weights.suffix == ".json" else None
    return sorted(set(map(str, index.values()))) if isinstance(index, dict) else []


def classifier_tags(folder: Path) -> list[str]:
    """Its outputs, as `TagScheme` takes them. A model that names no entities is refused."""
    config, name = _read(folder / CONFIG), shown_name(folder)
    kinds = config.get("architectures") or []
    if kinds and not any(str(kind).endswith("ForTokenClassification") for kind in kinds):
        raise UserError(
            f"{name} is a {kinds[0]}, not a token classifier. Name a model that was trained for "
            "NER. To train one on top of an encoder, give it to allennlp train: --set encoder=NAME"
        )
    id2label = config.get("id2label") or {"0": "LABEL_0", "1": "LABEL_1"}  # transformers' default
    try:
        names = [id2label[str(index)].strip() for index in range(len(id2label))]
    except (KeyError, TypeError, AttributeError):
        raise UserError(f"{name}: id2label in {CONFIG} must name the tags from 0 up.") from None
    entities = [tag for tag in names if not (_OUTSIDE.fullmatch(tag) or _FILLER.fullmatch(tag))]
    if unnamed := list(filter(_UNNAMED.fullmatch, entities)):
        raise UserError(
            f"{name} does not say what its tags mean: it calls one {unnamed[0]}. In a local copy, "
            f'write them into id2label in {CONFIG}, as {{"0": "O", "1": "B-PER", "2": "I-PER"}}.'
        )
    if not entities or not any(map(_OUTSIDE.fullmatch, names)):
        raise UserError(
            f"{name} is no model for NER, which has the tag O and tags for entities. "
            f"Its tags are: {', '.join(names[:8])}{', ...' if len(names) > 8 else ''}."
        )
    # Among bare labels, E-MAIL is one too.
    has_prefixes = any(re.match(r"(?i)[BI]([-_]|$)|.+[-_]B$", tag) for tag in entities)
    return [_spelled(tag, has_prefixes, name) if tag in entities else "O" for tag in names]


def _spelled(tag: str, has_prefixes: bool, name: str) -> str:
    parts = parse_tag(prefixed(tag)) if has_prefixes else (("I", tag),)
    if not parts or len(parts) > 1:
        raise UserError(f"{name} has the tag {tag}, which is not of BIO, BIOES or BILOU.")
    return "-".join(parts[0])


def _read(path: Path) -> dict[str, Any]:
    try:
        content = json.loads(path.read_bytes())
    except (OSError, ValueError):
        return {}
    return content if isinstance(content, dict) else {}

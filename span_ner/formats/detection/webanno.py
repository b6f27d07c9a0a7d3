"""Which layers of a WebAnno file hold entities, and which of their features is the label."""

import re
from dataclasses import replace
from pathlib import Path

from span_ner.errors import UserError
from span_ner.formats.detection.sample import Sample
from span_ner.formats.shared.notes import Notes, quote
from span_ner.formats.shared.options import ReadOptions
from span_ner.formats.tools.webanno import GRAMMAR, OTHER_FEATURE, span_values

_ENTITY_LAYER = re.compile(r"(?i:entit)|^NER?(?![a-z])")
_LABEL_FEATURE = re.compile(r"^(value|entity)$|(label|type|tag|class|category)s?$", re.IGNORECASE)

_Features = dict[str, set[str]]  # each with its values


def detect(sample: Sample, notes: Notes) -> ReadOptions:
    """The layout maps the type of each layer of entities to the feature of their labels."""
    path, options = sample.path, sample.options
    layers = span_values(path, options)
    if options.tags_field:
        named = (
            _named(name.strip(), layers, path, notes) for name in options.tags_field.split(",")
        )
        return replace(options, layout=dict(filter(None, named)))
    used = [type for type in layers if not GRAMMAR.search(type) and any(layers[type].values())]
    kept = [type for type in used if _ENTITY_LAYER.search(_name(type))] or used
    chosen = {type: _label_feature(type, layers[type], path) for type in kept}
    names = ",".join(_name(type, feature) for type, feature in chosen.items())
    if not chosen:
        notes.change("files with no layer of entities, read as having none", str(path))
    elif names != "NamedEntity.value":
        notes.change(f"the layers {quote(names, 200)} to entities (see --tags-field)", str(path))
    return replace(options, layout=chosen)


def _name(type: str, feature: str = "") -> str:
    return f"{type.rpartition('.')[2]}.{feature}".rstrip(".")


def _named(
    name: str, layers: dict[str, _Features], path: Path, notes: Notes
) -> tuple[str, str] | None:
    """The layer and feature that LAYER, LAYER.FEATURE or FEATURE names."""
    for type, features in layers.items():
        if name in (_name(type), type):
            return type, _label_feature(type, features, path)
        for feature in features:
            if name in (feature, _name(type, feature)):
                return type, feature
    known = ", ".join(_name(type, feature) for type in layers for feature in layers[type])
    # An export declares only the layers that its document uses, so this one may be no mistake.
    notes.warn(f"{path} has no layer {quote(name)}. It has: {quote(known, 200)}.")
    return None


def _label_feature(type: str, values: _Features, path: Path) -> str:
    """The feature that holds a layer's labels. With none, the layer's name is the label."""
    features = [f for f in values if not OTHER_FEATURE.search(f) and values[f] - {"true", "false"}]
    features = [f for f in features if values[f] != {"*"}] or features[:1]
    features = [f for f in features if f == "value"] or features
    features = list(filter(_LABEL_FEATURE.search, features)) or features
    if len(features) > 1:
        raise UserError(
            f"{path}: the labels of the layer {_name(type)} could be its {' or '.join(features)}. "
            f"Choose with --tags-field {_name(type, features[0])}."
        )
    return features[0] if features else ""

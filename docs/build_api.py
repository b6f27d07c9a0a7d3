"""Writes docs/api.md from the signatures and docstrings of the source, without importing it.

python docs/build_api.py
"""

import re
import textwrap
from collections.abc import Iterator
from itertools import groupby
from pathlib import Path

import griffe

ROOT = Path(__file__).resolve().parent.parent

# Heading -> the names that it documents, below `span_ner.`.
SECTIONS = {
    "Tagging": ["load", "Tagger", "Document", "Entity", "Sentence", "UserError"],
    "Training and scoring": ["train", "evaluate", "scoring.evaluation.evaluate"],
    "Tables and redacted text": ["to_dataframe", "redact", "Redactor"],
    "Reading and writing": [
        *("formats.read_documents", "formats.write_documents", "formats.ReadOptions"),
        *("formats.Notes", "formats.Format", "formats.Writer", "formats.Sample"),
        *("formats.Rank", "formats.register_format"),
    ],
    "Base classes": [
        "models.span_model.SpanModel",
        "modules.span_scorers.SpanScorer",
        "modules.embedders.passage_embedders.PassageEmbedder",
        *("modules.losses.SpanLoss", "modules.losses.RegionLoss"),
        *("processing.decoders.Decoder", "processing.decoding.ScoredSpan"),
        "metrics.counting.CountingMetric",
    ],
}
# Of these classes, users need only some of the methods.
METHODS = {
    "Redactor": (),
    "Notes": ("checking", "reject"),
    "SpanModel": ("score", "compute_loss", "decode", "proposals", "class_of"),
    "SpanLoss": ("forward", "compare", "with_soft_targets"),
}
# A registered part gets these from its owner, not from a config.
FILLED_IN = {
    *("vocab", "serialization_dir", "load_pretrained", "input_dim", "num_classes", "kwargs"),
    *("optimizer", "model_parameters", "num_epochs", "num_steps_per_epoch"),
    *("reader", "data_path", "model", "dataset_reader"),
}
_ARGUMENT = re.compile(r"(?m)^((?:[a-z]\w*, )*[a-z]\w*): ")  # in a docstring, as "margin: ..."
_REGISTRATION = re.compile(r"""(\w+)\.register\(['"]([\w-]+)['"]""")
_WIDTH = 100


def reference() -> str:
    package = griffe.load("span_ner", search_paths=[ROOT], allow_inspection=False)
    parts = ["# API reference", "`python docs/build_api.py` builds this page from the docstrings."]
    for heading, names in SECTIONS.items():
        parts.append(f"## {heading}")
        for name in names:
            member = package[name]
            member = member.final_target if member.is_alias else member
            parts += [f"### `span_ner.{name}`", *_described(member), *_methods(member)]
    parts += [
        "## Registered parts",
        "A config names each by its `type`, with these keys. A model also takes `SpanModel`'s.",
    ]
    registered = sorted(_registered(package), key=lambda found: found[:2])
    for base, found in groupby(registered, key=lambda found: found[0]):
        parts.append(f"### {base}")
        for _, name, member in found:
            parts += [f"#### `{name}`", *_registered_part(member)]
    return "\n\n".join(parts) + "\n"


def _registered(module: griffe.Module) -> Iterator[tuple[str, str, griffe.Class]]:
    """Each registered class, after its base class and its name in a config."""
    for member in module.members.values():
        if member.is_alias:
            continue
        if member.is_module:
            yield from _registered(member)
        for decorator in member.decorators if member.is_class else []:
            if match := _REGISTRATION.match(str(decorator.value)):
                yield match[1], match[2], member


def _registered_part(member: griffe.Class) -> Iterator[str]:
    """What it is, its keys, and what the docstring says of them."""
    summary, *rest = member.docstring.value.split("\n\n") if member.docstring else [""]
    keys = [p for p in member.parameters if p.name not in {"self", *FILLED_IN}]
    shown = [f"`{p.name}`" if p.default is None else f"`{p.name}={p.default}`" for p in keys]
    yield from filter(None, [summary, keys and textwrap.fill(f"Keys: {', '.join(shown)}.", _WIDTH)])
    yield from (_listed(part) for part in rest if _ARGUMENT.match(part) or part.startswith("`"))


def _listed(docstring: str) -> str:
    return _ARGUMENT.sub(r"- `\1`: ", docstring)


def _methods(member: griffe.Object) -> Iterator[str]:
    for name, method in member.members.items() if member.is_class else []:
        is_public = name == "__call__" or not name.startswith("_")
        is_needed = name in METHODS.get(member.name, [name])
        if method.is_function and method.docstring and is_public and is_needed:
            yield f"#### `{member.name}.{name}`"
            yield from _described(method)


def _described(member: griffe.Class | griffe.Function) -> Iterator[str]:
    if member.is_class and {"NamedTuple", "IntEnum"} & set(map(str, member.bases)):
        yield f"```python\n{member.source}\n```"  # its members are all there is to it
        return
    yield f"```python\n{_signature(member, member.name)}\n```"
    if member.docstring:
        yield _listed(member.docstring.value)


def _signature(member: griffe.Class | griffe.Function, name: str) -> str:
    arguments = [_argument(p) for p in member.parameters if p.name not in ("self", "cls")]
    returns = f" -> {member.returns}" if member.is_function and member.returns else ""
    line = f"{name}({', '.join(arguments)}){returns}"
    if len(line) <= _WIDTH:
        return line
    return f"{name}(\n" + "".join(f"    {a},\n" for a in arguments) + f"){returns}"


def _argument(parameter: griffe.Parameter) -> str:
    kinds = griffe.ParameterKind
    stars = {kinds.var_positional: "*", kinds.var_keyword: "**"}.get(parameter.kind, "")
    annotation = f": {parameter.annotation}" if parameter.annotation else ""
    default = f" = {parameter.default}" if parameter.default is not None and not stars else ""
    return f"{stars}{parameter.name}{annotation}{default}"


if __name__ == "__main__":
    (ROOT / "docs/api.md").write_text(reference(), encoding="utf-8")

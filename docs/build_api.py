"""Writes docs/api.md from the signatures and docstrings of the source, without importing it.

python docs/build_api.py
"""

import re
from collections.abc import Iterator
from itertools import groupby
from pathlib import Path

import griffe

ROOT = Path(__file__).resolve().parent.parent

# Heading -> the names that it documents, below `span_ner.`.
SECTIONS = {
    "Tagging": ["load", "Tagger", "Document", "Entity", "Sentence", "UserError"],
    "Tables and redacted text": ["to_dataframe", "redact"],
    "Reading and writing": [
        *("formats.read_documents", "formats.write_documents", "formats.ReadOptions"),
        *("formats.Notes", "formats.Format", "formats.Writer", "formats.Sample"),
        *("formats.Rank", "formats.register_format"),
    ],
    "Scores": ["scoring.evaluation.evaluate"],
    "Base classes": [
        "models.span_model.SpanModel",
        "modules.span_scorers.SpanScorer",
        "modules.embedders.passage_embedders.PassageEmbedder",
        *("modules.losses.SpanLoss", "modules.losses.RegionLoss"),
        *("processing.decoders.Decoder", "processing.decoding.ScoredSpan"),
        "metrics.counting.CountingMetric",
    ],
}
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
    parts += ["## Registered parts", "Each is named in a config by its `type`, with these keys."]
    registered = sorted(_registered(package), key=lambda found: found[:2])
    for base, found in groupby(registered, key=lambda found: found[0]):
        parts.append(f"### {base}")
        for _, name, member in found:
            parts += [f"#### `{name}`", *_described(member, name)]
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


def _methods(member: griffe.Object) -> Iterator[str]:
    for name, method in member.members.items() if member.is_class else []:
        is_public = name == "__call__" or not name.startswith("_")
        if method.is_function and method.docstring and is_public:
            yield f"#### `{member.name}.{name}`"
            yield from _described(method)


def _described(member: griffe.Class | griffe.Function, name: str | None = None) -> Iterator[str]:
    if member.is_class and {"NamedTuple", "IntEnum"} & set(map(str, member.bases)):
        yield f"```python\n{member.source}\n```"  # its members are all there is to it
        return
    yield f"```python\n{_signature(member, name or member.name)}\n```"
    if member.docstring:
        # A line that describes an argument, as "margin: ...", becomes an item of a list.
        yield re.sub(r"(?m)^((?:[a-z]\w*, )*[a-z]\w*): ", r"- `\1`: ", member.docstring.value)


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

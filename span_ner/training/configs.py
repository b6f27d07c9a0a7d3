"""Jsonnet + ablations + settings -> the plain config that AllenNLP trains."""

import difflib
import json
import logging
import os
import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from span_ner.common.devices import check_device_name
from span_ner.common.files import data_folder, shipped_folder
from span_ner.corpora.named import own_splits
from span_ner.errors import UserError
from span_ner.training.jsonnet import Evaluator, import_of

logger = logging.getLogger(__name__)

# Hidden field -> the variable that overrides it. `--set` overrides both.
VARIABLES = {
    "encoder": "SPAN_NER_ENCODER",
    "vectors": "SPAN_NER_VECTORS",
    "device": "SPAN_NER_DEVICE",
}


def default_variables() -> dict[str, str]:
    """What the shipped configs read with `std.extVar`, which has no default of its own."""
    unset = dict.fromkeys([*VARIABLES.values(), "SPAN_NER_DATA"], "")
    return unset | {"span_ner_own_splits": ",".join(own_splits(data_folder()))}


@dataclass
class Resolved:
    """A plain config, and the hidden fields that have no effect on it, each with why, if known."""

    config: dict[str, Any]
    ignored: dict[str, str]


def load_config(
    path: str | Path, ablations: Sequence[str] = (), settings: Sequence[str] = ()
) -> dict[str, Any]:
    """Evaluates a config, with a notice for each field that is set and has no effect.

    `ablations` are names or files of mixins; a setting is `FIELD=VALUE` or `FIELD.KEY=VALUE`.
    """
    source = ConfigSource(path, ablations, settings)
    resolved = source.resolve()
    for name in sorted(source.chosen_fields(resolved) & resolved.ignored.keys()):
        logger.warning(no_effect(name, resolved.ignored[name]))
    return resolved.config


def no_effect(name: str, reason: str) -> str:
    reason = reason or "the config's other fields leave it unused"
    return f"The field {name} has no effect: {reason}."


class ConfigSource:
    """A config file with its mixins and settings on top, as one Jsonnet expression.

    `changed` holds the fields that the mixins and settings set.
    """

    def __init__(
        self, path: str | Path, ablations: Sequence[str] = (), settings: Sequence[str] = ()
    ) -> None:
        self.path = find_config(path)
        mixins = [find_ablation(name, self.path) for name in ablations]
        self.source = " + ".join(map(import_of, [self.path, *mixins]))
        environment = {name: value for name, value in os.environ.items() if _is_text(name + value)}
        variables = default_variables() | environment
        self.jsonnet = Evaluator(self.path, variables)

        fields, visible = self.jsonnet.evaluate(
            f"local all = {self.source}; [std.objectFieldsAll(all), std.objectFields(all)]"
        )
        self.hidden = set(fields) - set(visible)
        self.changed = {name for mixin in mixins for name in self.jsonnet.own_fields(mixin)}
        for setting in settings:
            keys, value = _parse_setting(setting, fields)
            self.source += f" + {_as_mixin(keys, value)}"
            self.changed.add(keys[0])
            if keys[0] in VARIABLES:
                variables[VARIABLES[keys[0]]] = ""

    def resolve(self, part: str = "") -> Resolved:
        """The config, or one that it holds as the hidden field `part`."""
        part = part and f".{part}"
        has_template = {"fields", "device"} <= self.hidden
        facts = f"plain.fields, std.get(plain{part}, 'without_effect', {{}}), plain.device"
        try:
            (config, known, reasons, device), read = self.jsonnet.trace(
                self.source,
                self.hidden,
                f"[traced{part}, {facts if has_template else '[], {}, 0'}]",
            )
        except UserError:
            if has_template:  # a template fails obscurely on a device that does not exist
                self._check_device(self.jsonnet.evaluate(f"({self.source}).device"))
            raise
        unread = self.hidden - read - {"fields", "without_effect"}
        if has_template and not part:
            self._check_device(device)
            self._refuse_unknown(unread - set(known), known)
        overridden = {field for field, name in VARIABLES.items() if self.jsonnet.variables[name]}
        return Resolved(config, dict.fromkeys(unread - overridden, "") | reasons)

    def chosen_fields(self, resolved: Resolved) -> set[str]:
        """The changed fields, and those that the file sets in vain, with or without the changes."""
        own = set()
        if "fields" in self.hidden:
            own = self.jsonnet.own_fields(self.path) & resolved.ignored.keys() - self.changed
        if own and self.changed:
            with suppress(UserError):  # the file may need its settings
                own &= ConfigSource(self.path).resolve().ignored.keys()
        return self.changed | own

    def _check_device(self, field: Any) -> None:
        check_device_name(self.jsonnet.variables["SPAN_NER_DEVICE"] or field)

    def _refuse_unknown(self, names: set[str], known: list[str]) -> None:
        """A hidden field that is no template's, and that nothing reads, is a mistake."""
        if names:
            raise UserError(
                f"{self.path}: the field {min(names)!r} is set, but this config never uses it."
                f"{suggestion(min(names), known)} It may belong to another architecture."
            )


def find_config(path: str | Path) -> Path:
    """`training_config/NAME.jsonnet` names a shipped recipe anywhere, not only in a checkout."""
    path = Path(path)
    shipped = shipped_folder("training_config")
    candidates = [path]
    if path.parts[:1] == ("training_config",) and not Path("training_config").exists():
        candidates.append(shipped.parent / path)
    for candidate in candidates:
        if candidate.is_file():
            return candidate
    recipes = [f"training_config/{p.relative_to(shipped)}" for p in shipped.rglob("*.jsonnet")]
    raise UserError(f"The config {path} does not exist.{suggestion(str(path), recipes)}")


def find_ablation(name: str, config: Path) -> Path:
    """Finds a mixin: a file, or a name in `ablations` or `mixins` near the config, or shipped."""
    if Path(name).is_file():
        return Path(name)
    folders = [config.parent, config.parent.parent, shipped_folder("training_config")]
    known = {
        file.stem: file
        for folder in reversed(folders)
        for kind in ("mixins", "ablations")
        for file in sorted((folder / kind).glob("*sonnet"))
    }
    found = known.get(name) or known.get(Path(name).stem.replace("-", "_"))
    if found is None:
        raise UserError(
            f"There is no ablation {name!r}.{suggestion(name, known)}\n"
            f"Give a file, or one of: {', '.join(sorted(known))}."
        )
    return found


def suggestion(word: str, choices: Iterable[str]) -> str:
    close = difflib.get_close_matches(word, list(choices), n=1)
    return f" Did you mean {close[0]}?" if close else ""


def _parse_setting(setting: str, fields: list[str]) -> tuple[list[str], str]:
    """The path of keys, and the value as Jsonnet. What is not JSON or a structure is a string."""
    name, equals, value = setting.partition("=")
    keys = name.strip().split(".")
    if not equals:
        raise UserError(f"--set takes FIELD=VALUE, such as epochs=3, not {setting!r}.")
    if keys[0] not in fields:
        hint = suggestion(keys[0], fields)
        raise UserError(f"{setting}: the config has no field {keys[0]!r}.{hint}")
    value = {"True": "true", "False": "false", "None": "null"}.get(value, value)
    if re.fullmatch(r"-?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?", value):
        return keys, repr(float(value))
    if value in ("true", "false", "null") or value.startswith(("{", "[", '"', "'")):
        return keys, f"({value})"
    return keys, json.dumps(value)


def _as_mixin(keys: list[str], value: str) -> str:
    """A key may be set in a part that is only named so far, or that is null."""
    field, *inner = map(json.dumps, keys)
    if not inner:
        return f"{{{field}: {value}}}"
    for depth, key in enumerate(reversed(inner)):
        value = f"{{{key}{'+' if depth else ''}: {value}}}"
    part = "if std.isString(old) then {type: old} else if old == null then {} else old"
    return f"{{{field}: local old = super[{field}]; ({part}) + {value}}}"


def _is_text(value: str) -> bool:
    return value.encode("utf-8", "ignore").decode() == value

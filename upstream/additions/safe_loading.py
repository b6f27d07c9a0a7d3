"""Loading an archive that someone else made, without running its code or writing elsewhere."""

import gzip
import json
import sys
import tarfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path, PureWindowsPath
from typing import Any

from allennlp.common.checks import ConfigurationError
from allennlp.common.params import Params, _environment_variables, parse_overrides, with_overrides

# Arguments of `transformers` that run code, and the values that do not. Overrides may undo these.
SAFE_SETTINGS = {"trust_remote_code": False, "weights_only": True}

is_loading_archive = ContextVar("is_loading_archive", default=False)


@contextmanager
def loading_archive() -> Iterator[None]:
    token = is_loading_archive.set(True)
    try:
        yield
    finally:
        is_loading_archive.reset(token)


def find_imported_subclass(base: type, name: str) -> type:
    """The class with this dotted name, if it is a kind of `base` that is already imported."""
    module_name, _, class_name = name.rpartition(".")
    # Not getattr, with which a lazy module would import.
    found = getattr(sys.modules.get(module_name), "__dict__", {}).get(class_name)
    if not (isinstance(found, type) and issubclass(found, base)):
        raise ConfigurationError(
            f"The archive's config asks for '{name}', which is not a {base.__name__} that has "
            "been imported. An archive may not import code. If you trust it, name its package "
            "with --include-package or in .allennlp_plugins."
        )
    return found


def read_archived_config(path: str, overrides: str | dict[str, Any]) -> Params:
    """Read plain JSON: Jsonnet could import any file, and read the environment."""
    try:
        config = json.loads(Path(path).read_bytes(), object_pairs_hook=_with_safe_settings)
    except (ValueError, RecursionError) as error:
        raise ConfigurationError(f"The archive's config.json is not plain JSON: {error}") from None
    if not isinstance(config, dict):
        raise ConfigurationError("The archive's config.json is not a JSON object.")
    if isinstance(overrides, dict):
        overrides = json.dumps(overrides)
    changes = parse_overrides(overrides, ext_vars=_environment_variables())
    return Params(with_overrides(config, changes) if changes else config)


def _with_safe_settings(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    # Sorted, as Jsonnet gave them in training.
    return {key: SAFE_SETTINGS.get(key, value) for key, value in sorted(dict(pairs).items())}


def extract_archive(path: str, folder: str) -> None:
    """Unpack plain files and folders into `folder`. Anything else is refused."""

    def plain(member: tarfile.TarInfo, destination: str) -> tarfile.TarInfo:
        name = PureWindowsPath(member.name)  # knows both separators, and drives
        if name.anchor or ".." in name.parts or not (member.isfile() or member.isdir()):
            raise ConfigurationError(f"{path} is refused: {member.name!r} is no plain file in it.")
        return tarfile.data_filter(member, destination)

    try:
        with gzip.open(path) as stream, tarfile.open(fileobj=stream, mode="r:") as archive:
            archive.extractall(folder, filter=plain)
            while stream.read(1 << 20):  # gzip compares its checksum at the very end
                pass
    except (tarfile.TarError, gzip.BadGzipFile, zlib.error, EOFError) as error:
        raise ConfigurationError(f"{path} is not a whole model archive ({error}).") from None

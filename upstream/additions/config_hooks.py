"""Lets a plugin take part where a config is read, trained and loaded."""

from typing import Any

from allennlp.common.plugins import import_plugins
from allennlp.common.registrable import Registrable


class ConfigHook(Registrable):
    """Every registered hook is called, for every config."""

    def variables(self) -> dict[str, str]:
        """What `std.extVar` gives for variables that are not set."""
        return {}

    def import_path(self) -> list[str]:
        """The folders in which Jsonnet looks for an import, in order."""
        return []

    def before_training(self, config: dict[str, Any], recovering: str | None) -> None:
        """May change the config before it is stored. `recovering` is the run that goes on."""

    def before_loading(self, config: dict[str, Any], serialization_dir: str) -> None:
        """May change an archive's config before anything is built from it."""


def config_hooks() -> list[ConfigHook]:
    import_plugins()
    return [ConfigHook.by_name(name)() for name in ConfigHook.list_available()]

"""Importing this registers every span_ner component with AllenNLP."""

from pathlib import Path
from typing import Any

from allennlp.common.config_hooks import ConfigHook
from allennlp.common.util import import_module_and_submodules

from span_ner.storage.migration import migrate
from span_ner.training.checks import check_parts
from span_ner.training.configs import default_variables
from span_ner.training.jsonnet import import_path
from span_ner.training.settling import settle

for package in ("dataset_readers", "modules", "models", "metrics", "predictors", "training"):
    import_module_and_submodules(f"span_ner.{package}")


@ConfigHook.register("span_ner")
class SpanNerHook(ConfigHook):
    """Makes AllenNLP's own functions treat a config as span_ner's commands do."""

    def variables(self) -> dict[str, str]:
        return default_variables()

    def import_path(self) -> list[str]:
        return [str(folder) for folder in import_path()]

    def before_training(self, config: dict[str, Any], recovering: str | None) -> None:
        check_parts(config)
        settled = settle(config, Path(recovering) if recovering else None)
        config.clear()
        config.update(settled)

    def before_loading(self, config: dict[str, Any], serialization_dir: str) -> None:
        migrate(config, serialization_dir)

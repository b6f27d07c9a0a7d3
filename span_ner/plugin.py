"""Importing this registers every span_ner component with AllenNLP."""

from allennlp.common.config_hooks import ConfigHook
from allennlp.common.util import import_module_and_submodules

from span_ner.training.configs import UNSET_VARIABLES
from span_ner.training.jsonnet import import_path

for package in ("dataset_readers", "modules", "models", "metrics", "predictors", "training"):
    import_module_and_submodules(f"span_ner.{package}")


@ConfigHook.register("span_ner")
class SpanNerHook(ConfigHook):
    """Makes AllenNLP's own functions treat a config as span_ner's commands do."""

    def variables(self) -> dict[str, str]:
        return UNSET_VARIABLES

    def import_path(self) -> list[str]:
        return [str(folder) for folder in import_path()]

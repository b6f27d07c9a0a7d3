import importlib
import importlib.util
import pkgutil

import allennlp_models
import pytest
from allennlp.commands import Subcommand
from allennlp.common.plugins import import_plugins
from allennlp.models import Model


@pytest.mark.parametrize(
    "module",
    [
        "common.push_to_hf",
        "modules.vision",
        "data.image_loader",
        "confidence_checks.task_checklists",
        "sanity_checks",
        "nn.parallel.fairscale_fsdp_accelerator",
        "nn.checkpoint.fairscale_checkpoint_wrapper",
        "training.callbacks.wandb",
    ],
)
def test_module_is_left_out(module):
    assert importlib.util.find_spec(f"allennlp.{module}") is None


def test_only_the_tagging_models_are_kept():
    names = {module.name for module in pkgutil.iter_modules(allennlp_models.__path__)}
    assert names == {"common", "tagging", "version"}


def test_all_that_is_kept_imports():
    import_plugins()
    importlib.import_module("allennlp.common.testing")
    assert "crf_tagger" in Model.list_available()
    commands = set(Subcommand.list_available())
    assert {"train", "evaluate", "predict", "build-vocab"} <= commands
    assert not {"checklist", "push-to-hf"} & commands

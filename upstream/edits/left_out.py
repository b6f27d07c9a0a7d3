"""The parts of AllenNLP that are not shipped, and the imports that name them."""

from upstream.patching import Edit, LeaveOut, Replace

OTHER_TASKS = (
    "classification",
    "coref",
    "generation",
    "lm",
    "mc",
    "pair_classification",
    "rc",
    "structured_prediction",
    "vision",
)


def _drop_import(path: str, module: str) -> Replace:
    return Replace(f"allennlp/{path}", f"from allennlp.{module} import ", "", until="\n")


EDITS = (
    Edit(
        "push-to-hf is left out: it imports names that huggingface_hub has removed.",
        LeaveOut("allennlp/common/push_to_hf.py"),
        LeaveOut("allennlp/commands/push_to_hf.py"),
        _drop_import("common/__init__.py", "common.push_to_hf"),
        _drop_import("commands/__init__.py", "commands.push_to_hf"),
    ),
    Edit(
        "Vision is left out: it needs torchvision.",
        LeaveOut("allennlp/modules/vision"),
        LeaveOut("allennlp/data/image_loader.py"),
        _drop_import("data/__init__.py", "data.image_loader"),
    ),
    Edit(
        "The CheckList suites and their command are left out: they need checklist.",
        LeaveOut("allennlp/confidence_checks/task_checklists"),
        LeaveOut("allennlp/sanity_checks"),
        LeaveOut("allennlp/commands/checklist.py"),
        LeaveOut("allennlp/commands/_checklist_internal.py"),
        LeaveOut("allennlp/common/testing/checklist_test.py"),
        _drop_import("commands/__init__.py", "commands.checklist"),
        Replace(
            "allennlp/common/util.py",
            "    try:\n        import checklist",
            "",
            until="    if package_name in exclude:",
        ),
    ),
    Edit(
        "Sharded training and its activation checkpointing are left out: they need fairscale.",
        LeaveOut("allennlp/nn/parallel/fairscale_fsdp_accelerator.py"),
        LeaveOut("allennlp/nn/checkpoint/fairscale_checkpoint_wrapper.py"),
        Replace(
            "allennlp/nn/parallel/__init__.py",
            "from allennlp.nn.parallel.fairscale_fsdp_accelerator import (\n"
            "    FairScaleFsdpAccelerator,\n    FairScaleFsdpWrappedModel,\n)\n",
            "",
        ),
        _drop_import("nn/checkpoint/__init__.py", "nn.checkpoint.fairscale_checkpoint_wrapper"),
    ),
    Edit(
        "The Weights & Biases callback is left out: it needs wandb.",
        LeaveOut("allennlp/training/callbacks/wandb.py"),
        _drop_import("training/callbacks/__init__.py", "training.callbacks.wandb"),
    ),
    Edit(
        "Of allennlp_models, only tagging and common are kept: every command imports all of it, "
        "and rc downloads NLTK data when imported.",
        *(LeaveOut(f"allennlp_models/{task}") for task in OTHER_TASKS),
        LeaveOut("allennlp_models/pretrained.py"),
        LeaveOut("allennlp_models/modelcards"),
        LeaveOut("allennlp_models/taskcards"),
    ),
)

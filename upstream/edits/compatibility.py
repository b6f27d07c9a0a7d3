"""Edits for current releases of torch and transformers."""

from upstream.patching import Edit, Replace

EDITS = (
    Edit(
        "transformers.AdamW is gone.",
        Replace(
            "allennlp/training/optimizers.py",
            "Optimizer, transformers.AdamW)",
            "Optimizer, torch.optim.AdamW)",
        ),
        Replace("allennlp/training/optimizers.py", "            correct_bias=correct_bias,\n", ""),
    ),
    Edit(
        "span_ner's components are registered wherever plugins are.",
        Replace(
            "allennlp/common/plugins.py",
            "    for module_name in discover_plugins():\n",
            '    importlib.import_module("span_ner.plugin")\n    for module_name in discover_plugins():\n',
        ),
    ),
)

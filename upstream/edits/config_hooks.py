"""Edits that call the plugins' `ConfigHook`s, so that their configs work from Python too."""

from upstream.patching import Add, Edit, Replace, add_import, insert_before

ARCHIVAL = "allennlp/models/archival.py"
TRAIN = "allennlp/commands/train.py"
IMPORT_HOOKS = "from allennlp.common.config_hooks import config_hooks"

EDITS = (
    Edit(
        "A plugin's configs need its folders on Jsonnet's import path, and defaults for variables.",
        Add("allennlp/common/config_hooks.py"),
        Replace(
            "allennlp/common/params.py",
            "        ext_vars = {**_environment_variables(), **ext_vars}\n\n"
            "        file_dict = json.loads(evaluate_file(params_file, ext_vars=ext_vars))\n",
            f"""\
        {IMPORT_HOOKS}  # it imports this module

        ext_vars = {{**_environment_variables(), **ext_vars}}
        folders: List[str] = []
        for hook in config_hooks():
            ext_vars = {{**hook.variables(), **ext_vars}}
            folders += hook.import_path()

        # Jsonnet looks in the last folder first.
        text = evaluate_file(params_file, ext_vars=ext_vars, jpathdir=folders[::-1])
        file_dict = json.loads(text)
""",
        ),
    ),
    Edit(
        "What a plugin decides from the data must be in the config that is stored, and that "
        "distributed workers get.",
        add_import(TRAIN, IMPORT_HOOKS),
        insert_before(
            TRAIN,
            "    training_util.create_serialization_dir(",
            """\
    for hook in config_hooks():
        hook.before_training(params.params, str(serialization_dir) if recover else None)

""",
        ),
    ),
    Edit(
        "A plugin must be able to migrate the configs that its earlier releases stored.",
        add_import(ARCHIVAL, IMPORT_HOOKS),
        insert_before(
            ARCHIVAL,
            "\n        # Instantiate model and dataset readers.",
            """\
        for hook in config_hooks():
            hook.before_loading(config.params, str(serialization_dir))
""",
        ),
    ),
)

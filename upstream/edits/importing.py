"""Edits to what AllenNLP imports by name: plugins, packages and dotted types."""

from upstream.patching import Add, Edit, Replace, add_import, insert_before

UTIL = "allennlp/common/util.py"
PLUGINS = "allennlp/common/plugins.py"
REGISTRABLE = "allennlp/common/registrable.py"
IMPORTING = "from allennlp.common.importing import"

EDITS = (
    Edit(
        "Files of the working folder, such as training.py or data.py, were executed though nobody "
        "had named them.",
        Add("allennlp/common/importing.py"),
        add_import(UTIL, f"{IMPORTING} import_with_submodules"),
        Replace(
            UTIL,
            "    # take care of None\n",
            "    import_with_submodules(package_name, exclude or ())\n",
            until="\n\ndef peak_cpu_memory",
        ),
        add_import(PLUGINS, f"from importlib.util import find_spec\n{IMPORTING} import_named"),
        Replace(PLUGINS, "push_python_path, import_module_and", "import_module_and"),
        Replace(
            PLUGINS,
            '        with push_python_path("."):\n',
            """\
        for plugin in discover_file_plugins(LOCAL_PLUGINS_FILENAME):
            if plugin not in plugins:
                yield plugin
                plugins.add(plugin)
""",
            until="    if os.path.isfile(GLOBAL_PLUGINS_FILENAME)",
        ),
        Replace(
            PLUGINS,
            "    # Workaround for a presumed",
            "    for module_name in filter(find_spec, DEFAULT_PLUGINS):  # those installed\n",
            until="        try:\n",
        ),
        Replace(PLUGINS, "importlib.import_module(module_name)", "import_named(module_name)"),
        add_import(REGISTRABLE, f"{IMPORTING} import_named"),
        Replace(REGISTRABLE, "importlib.import_module(submodule)", "import_named(submodule)"),
    ),
    Edit(
        "An installed package is loaded with the plugins if it has an entry point in the group "
        "allennlp.plugins: in any folder, and in distributed workers too.",
        add_import(
            PLUGINS,
            """\
from functools import cache
from importlib.metadata import entry_points

_installed_plugins = cache(lambda: entry_points(group="allennlp.plugins"))
""",
        ),
        insert_before(
            PLUGINS,
            "    for module_name in discover_plugins():\n",
            "    for entry_point in _installed_plugins():\n        entry_point.load()\n",
        ),
    ),
)

import sys

from allennlp.common.util import import_module_and_submodules

from span_ner.common.packages import import_packages

WANTED = ["model", "parts/__init__", "parts/format"]
SKIPPED = ["__main__", "_cuda", "tests/__init__", "tests/data", "parts/test_format", "parts/_old"]


def imported_by(importer, folder, name):
    for module in ["__init__", *WANTED, *SKIPPED]:
        path = folder / name / f"{module}.py"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.touch()
    importer(name)
    return {module.removeprefix(name) for module in sys.modules if module.startswith(name)}


def test_a_package_loads_the_modules_that_allennlp_loads(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    ours = imported_by(lambda name: import_packages([name]), tmp_path, "loaded_here")
    theirs = imported_by(import_module_and_submodules, tmp_path, "loaded_by_allennlp")
    assert ours == theirs == {"", ".model", ".parts", ".parts.format"}

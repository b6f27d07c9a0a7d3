from pathlib import Path

import pytest

from span_ner.commands.main import main

CHECKOUT = Path(__file__).parents[2]
CONFIG = "training_config/biaffine_ace.jsonnet"


def contents(folder):
    files = (path for path in folder.rglob("[!.]*") if path.is_file())
    return {path.relative_to(folder): path.read_bytes() for path in files}


def test_layout_is_that_of_a_checkout(tmp_path, capsys):
    folder = tmp_path / "my project"
    assert main(["init", str(folder)]) == 0
    for name in ("training_config", "fixtures/sample_corpus"):
        assert contents(folder / name) == contents(CHECKOUT / name) != {}
    assert [path.name for path in (folder / "fixtures").iterdir()] == ["sample_corpus"]
    assert capsys.readouterr().out.splitlines()[1:] == [
        f"    cd '{folder}'",
        f"    allennlp train {CONFIG} --with sample",
    ]


def test_changed_file_is_kept_unless_forced(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    main(["init", "."])
    original = contents(tmp_path)
    Path(CONFIG).write_text("mine")
    Path("fixtures/sample_corpus/dev.jsonl").unlink()

    assert main(["init", "."]) == 0
    assert contents(tmp_path) == {**original, Path(CONFIG): b"mine"}
    output = capsys.readouterr()
    assert f"Kept {CONFIG}" in output.err
    assert "cd " not in output.out

    assert main(["init", ".", "--force"]) == 0
    assert contents(tmp_path) == original


@pytest.mark.parametrize(
    ("obstacle", "message"),
    [("fixtures", "fixtures is a file"), (f"{CONFIG}/note", "jsonnet is a folder")],
)
def test_obstacle_stops_it_before_any_writing(tmp_path, capsys, obstacle, message):
    (tmp_path / obstacle).parent.mkdir(parents=True, exist_ok=True)
    (tmp_path / obstacle).write_text("mine")
    assert main(["init", str(tmp_path), "--force"]) == 1
    assert message in capsys.readouterr().err
    assert contents(tmp_path) == {Path(obstacle): b"mine"}

import json

import pytest

from span_ner.commands.main import main


class Refused(Exception):
    """The message of a command that failed."""


@pytest.fixture
def convert(tmp_path, capsys):
    """Run `convert`, and give each text with its entities. `convert.said` has what it printed."""

    def convert(path, *flags):
        output = tmp_path / "converted" / "out.jsonl"
        output.parent.mkdir(exist_ok=True)
        output.unlink(missing_ok=True)
        status = main(["convert", str(path), str(output), *flags])
        convert.said = capsys.readouterr().err
        if status:
            raise Refused(convert.said)
        convert.records = [json.loads(line) for line in output.read_text("utf-8").splitlines()]
        return [
            (record["text"], [(e["text"], e["label"]) for e in record.get("entities", [])])
            for record in convert.records
        ]

    convert.Refused = Refused
    return convert

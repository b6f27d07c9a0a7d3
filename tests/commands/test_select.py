import json
from pathlib import Path

import span_ner
from span_ner.commands.main import main
from span_ner.curation.selection import count_words
from span_ner.formats import read_documents
from tests.paths import TINY_CORPUS


def test_it_keeps_the_budget_and_fills_in_the_entities(trained, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    texts = [document.text for document in read_documents(TINY_CORPUS)]
    records = [{"id": i, "text": text, "from": "mail"} for i, text in enumerate(texts * 2)]
    Path("pool.jsonl").write_text("\n".join(map(json.dumps, records)))
    command = ["select", str(trained()), "pool.jsonl", "--output-file=next.jsonl", "--force"]

    assert main([*command, "--words=1000"]) == 0
    chosen = list(read_documents("next.jsonl"))
    assert sorted(document.text for document in chosen) == sorted(texts)
    tagged = span_ner.load(trained()).pipe([document.text for document in chosen])
    assert [[e.key for e in d.entities] for d in chosen] == [
        [e.key for e in d.entities] for d in tagged
    ]
    assert chosen[0].entities and chosen[0].extra == {"from": "mail"}

    assert main([*command, "--words=25"]) == 0
    assert 0 < sum(map(count_words, read_documents("next.jsonl"))) <= 25

    before = Path("next.jsonl").read_bytes()
    assert main([*command, "--words=1000", f"--exclude={TINY_CORPUS}"]) == 1
    assert main([*command, "--words=1"]) == 1
    assert "Longer than --words" in capsys.readouterr().err
    assert Path("next.jsonl").read_bytes() == before

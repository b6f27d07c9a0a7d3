import json
import random
from itertools import pairwise
from pathlib import Path

import pytest

from span_ner.commands.main import main
from span_ner.corpora.splitting import split_documents
from span_ner.document import Document

SHARES = {"train": 0.8, "dev": 0.1, "test": 0.1}
SPLITS = tuple(SHARES)


@pytest.fixture(autouse=True)
def in_tmp_path(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def texts(count, seed=0):
    generator = random.Random(seed)
    return [" ".join(f"w{generator.randrange(9999)}" for _ in range(12)) for _ in range(count)]


def save(path, records):
    records = [{"text": each} if isinstance(each, str) else each for each in records]
    Path(path).write_text("".join(json.dumps({"entities": []} | r) + "\n" for r in records))


def split(records, *flags, folder="data"):
    """The split of each text, by the command."""
    save("in.jsonl", records)
    assert main(["convert", "in.jsonl", folder, "--split=8:1:1", *flags]) == 0
    lines = {name: Path(folder, f"{name}.jsonl").read_text().splitlines() for name in SPLITS}
    return {json.loads(line)["text"]: name for name in SPLITS for line in lines[name]}


def share(found, name):
    return list(found.values()).count(name) / len(found)


def test_a_forward_goes_with_its_original_and_the_shares_hold():
    originals = texts(400)
    found = split([*(f"Fwd: {text}" for text in originals), *originals])
    assert all(found[text] == found[f"Fwd: {text}"] for text in originals)
    assert 0.06 < share(found, "test") < 0.14 and 0.06 < share(found, "dev") < 0.14


def test_records_of_one_document_stay_together_though_documents_share_a_sentence():
    records = [{"text": text, "doc_id": n % 200} for n, text in enumerate(texts(600))]
    found = split([*records, *({"text": "Thank you all", "doc_id": n} for n in range(200))])
    assert len({(record["doc_id"], found[record["text"]]) for record in records}) == 200
    assert 0.7 < share(found, "train") < 0.9


def test_unmarked_sentences_go_in_runs():
    sentences = texts(2000)
    found = split([{"tokens": text.split()} for text in sentences])
    assert sum(found[a] != found[b] for a, b in pairwise(sentences)) < 100
    assert 0.7 < share(found, "train") < 0.9


@pytest.mark.parametrize("count", [3, 4, 15])
@pytest.mark.parametrize("key", ["text", "tokens"])
def test_a_small_corpus_has_no_empty_split(count, key):
    records = [{key: text if key == "text" else text.split()} for text in texts(count)]
    assert set(split(records).values()) == set(SPLITS)


@pytest.mark.parametrize("seed", range(20))
def test_growth_moves_no_text_out_of_train_even_with_no_earlier_split_at_hand(seed):
    generator, corpus, trained = random.Random(seed), texts(8, seed), set()
    for step in range(8):
        generator.shuffle(corpus)
        parts = split_documents([Document(text) for text in corpus], SHARES)
        assert trained <= (trained := {document.text for document in parts["train"]})
        first, second, third = generator.sample(corpus, 3)
        corpus += [f"{first}\n{second}", f"Re: {third}", f"{third.rpartition(' ')[0]} edited"]
        corpus += texts(10, f"{seed} {step}")


def test_a_text_that_joins_two_splits_takes_the_held_out_one_to_train():
    before = split(texts(50))
    trained, tested = (next(t for t in before if before[t] == name) for name in ("train", "test"))
    after = split([*before, f"{tested}\n{trained}"], "--force")
    assert after == before | dict.fromkeys([tested, f"{tested}\n{trained}"], "train")


def test_a_split_that_was_made_otherwise_is_kept_as_it_grows():
    old = texts(100)
    parts = {"train": [f"Fwd: {text}" for text in old[:80]], "dev": old[80:90], "test": old[90:]}
    Path("data").mkdir()
    for name, part in parts.items():
        save(f"data/{name}.jsonl", part)
    grown = [*old, *parts["train"], *texts(100, seed=1)]
    for _ in range(2):
        found = split(grown, "--force")
        assert all(found[text] == name for name, part in parts.items() for text in part)
        assert {found[text] for text in old[:80]} == {"train"}
        assert {found[text] for text in grown[-100:]} == set(SPLITS)
    assert split(grown, "--force", "--seed=1") == split(grown, "--seed=1", folder="fresh") != found

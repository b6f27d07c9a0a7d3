import json
import pickle
import shutil

import pytest
import spacy
import torch
from transformers import AutoModelForTokenClassification, PreTrainedTokenizerFast

import span_ner
from span_ner.commands.main import main
from span_ner.document import Document, outermost
from span_ner.errors import UserError
from span_ner.formats import read_documents
from tests.conftest import FAMILIES
from tests.paths import SAMPLE, TINY_CORPUS
from tests.tiny_encoders import split_words

TEXT = "The Bank of China opened. Its staff left for Lisbon."
NAMES = ["The Bank of China", "Its", "Lisbon"]


@pytest.fixture
def changed(classifier, tmp_path):
    def change(**values):
        folder = shutil.copytree(classifier(), tmp_path / "model")
        config = json.loads((folder / "config.json").read_text())
        (folder / "config.json").write_text(json.dumps(config | values))
        return folder

    return change


@pytest.mark.parametrize("family", FAMILIES)
def test_it_finds_what_it_was_trained_on(classifier, family):
    gold = list(read_documents(TINY_CORPUS))
    for wanted, found in zip(gold, span_ner.load(classifier(family)).pipe(gold), strict=True):
        assert {e.key for e in found.entities} == {e.key for e in outermost(wanted.entities)}


@pytest.mark.parametrize("family", FAMILIES)
def test_a_padded_batch_gives_the_scores_of_transformers_on_split_words(classifier, family):
    backend = span_ner.load(classifier(family)).backend
    texts = ["Zoë (of Lisbon), left.", "No.", "北京 is far"]
    passages = [backend.builder.build(Document(text))[0] for text in texts]
    model = AutoModelForTokenClassification.from_pretrained(classifier(family))
    tokenizer = PreTrainedTokenizerFast.from_pretrained(classifier(family))
    for passage, found in zip(passages, backend.score(passages, 0.0), strict=True):
        batch = split_words(tokenizer, [passage.words])
        assert passage.pieces.ids == batch["input_ids"][0].tolist()
        firsts = [batch.word_to_tokens(word).start for word in range(len(passage.words))]
        assert passage.pieces.first == firsts
        with torch.no_grad():
            (wanted,) = backend.scheme.spans([passage], model(batch["input_ids"]).logits.numpy(), 0)
        assert [s.score for s in found] == pytest.approx([s.score for s in wanted], abs=1e-4)


def test_an_address_is_not_spaced_out(classifier):
    builder = span_ner.load(classifier("roberta")).backend.builder
    (passage,) = builder.build(Document("Write to ana@mail.org, today."))
    pieces = map(builder.encoder.tokenizer.id_to_token, passage.pieces.ids[1:-1])
    assert "".join(pieces).replace("Ġ", " ") == " Write to ana@mail.org , today ."


def test_text_of_any_length_is_read_to_its_end(classifier):
    tagger = span_ner.load(classifier())
    assert [entity.text for entity in tagger.tag(f"{TEXT} " * 50).entities] == NAMES * 50
    endless = "staff left for Lisbon " * 200
    assert tagger.tag(endless, threshold=0.0).entities[-1].end == len(endless) - 1
    assert tagger.tag("").entities == []


def test_a_low_threshold_finds_more(classifier):
    tagger, texts = span_ner.load(classifier()), list(read_documents(SAMPLE / "dev.jsonl"))
    usual, more, sure = (
        {(d.id, *e.key) for d in tagger.pipe(texts, least) for e in d.entities}
        for least in (None, 0.02, 0.9)
    )
    assert sure < usual and len(more) > len(usual)


def test_the_commands_take_it(classifier, tmp_path, capsys):
    model, corpus = str(classifier()), str(TINY_CORPUS)
    (tmp_path / "a.txt").write_text(TEXT)
    for command in ("tag", "predict"):
        output = tmp_path / f"{command}.jsonl"
        assert main([command, model, str(tmp_path / "a.txt"), f"--output-file={output}"]) == 0
        assert [e["text"] for e in json.loads(output.read_text())["entities"]] == NAMES
    capsys.readouterr()
    assert main(["evaluate", model, corpus, "--json"]) == 0
    assert json.loads(capsys.readouterr().out)["precision"] == 1
    chosen = tmp_path / "chosen.jsonl"
    assert main(["select", model, corpus, "--words=30", f"--output-file={chosen}"]) == 0
    assert any(document.entities for document in read_documents(chosen))

    record = json.loads(TINY_CORPUS.read_text().splitlines()[0])
    (tmp_path / "gap.jsonl").write_text(json.dumps(record | {"entities": record["entities"][:-1]}))
    suspects = tmp_path / "suspects.jsonl"
    flags = [f"--model={model}", f"--output-file={suspects}"]
    assert main(["audit", str(tmp_path / "gap.jsonl"), *flags]) == 0
    assert "1 to add" in capsys.readouterr().out
    weights = f"--output-file={model}/model.safetensors"
    assert main(["predict", model, corpus, weights]) == 1


def test_a_saved_pipeline_and_a_pickle_hold_it(changed, tmp_path):
    folder, nlp = changed(), spacy.blank("en")
    nlp.add_pipe("span_ner", config={"model": str(folder)})
    nlp.to_disk(tmp_path / "pipeline")
    pickled = pickle.dumps(span_ner.load(folder))
    shutil.rmtree(folder)
    assert [span.text for span in spacy.load(tmp_path / "pipeline")(TEXT).ents] == NAMES
    assert [entity.text for entity in pickle.loads(pickled).tag(TEXT).entities] == NAMES


@pytest.mark.parametrize(
    "values",
    [
        {"auto_map": {"AutoModelForTokenClassification": "own.Tagger", "AutoConfig": "own.Config"}},
        {"architectures": ["BertCrfForTokenClassification"]},
    ],
)
def test_its_own_code_is_never_run(changed, values, tmp_path):
    folder = changed(**values)
    (folder / "own.py").write_text(f"open({str(tmp_path / 'ran')!r}, 'w')")
    with pytest.raises(UserError, match="own code is never run"):
        span_ner.load(folder)
    assert not (tmp_path / "ran").exists()


def test_weights_that_do_not_fit_are_refused(changed, tiny_encoder):
    folder = changed(id2label={0: "O", 1: "B-X"}, label2id={"O": 0, "B-X": 1})
    with pytest.raises(UserError, match="with 2 tags: classifier.bias is missing, or has another"):
        span_ner.load(folder)
    shutil.copy(tiny_encoder() / "model.safetensors", folder)
    with pytest.raises(UserError, match="classifier.bias is missing"):
        span_ner.load(folder)


@pytest.mark.parametrize("name", ["model.safetensors", "tokenizer.json"])
def test_a_damaged_file_is_explained(changed, name):
    folder = changed()
    (folder / name).write_text("cut")
    with pytest.raises(UserError, match="model: Cannot load it") as caught:
        span_ner.load(folder)
    assert "encoder" not in str(caught.value)


def test_an_encoder_and_overrides_are_refused(classifier, tiny_encoder):
    with pytest.raises(UserError, match="is a BertModel, not a token classifier"):
        span_ner.load(tiny_encoder())
    with pytest.raises(UserError, match="are for archives"):
        span_ner.load(classifier(), overrides='{"model.clash": "none"}')

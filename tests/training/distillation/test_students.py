"""Students learn from a teacher and unlabelled text."""

import json

import pytest

import span_ner
from span_ner.commands.main import main
from span_ner.document import Document
from span_ner.errors import UserError
from span_ner.formats import read_documents
from span_ner.modules.embedders.int8_layers import has_int8_instructions
from span_ner.training.configs import load_config
from span_ner.training.distillation import unlabelled
from span_ner.training.distillation.loader import TaughtLoader
from span_ner.training.distillation.teacher import Teacher
from tests.conftest import BY_HEART
from tests.paths import CONFIGS, SAMPLE, TINY_CORPUS

NO_GOLD = {"train_data": "null", "dev_data": "null", "test_data": "null"}


@pytest.fixture
def texts(write, records):
    """The tiny corpus's texts, often enough for a few hundred steps."""
    return write("texts.jsonl", [{"text": record["text"]} for record in records] * 60)


def test_a_shallow_student_learns_nested_entities_from_text_alone(
    train, trained, texts, tiny_encoder, found, tmp_path, monkeypatch
):
    monkeypatch.setattr(unlabelled, "POOL_PASSAGES", 100)
    teachers = json.dumps([str(trained("two_stage")), str(trained("biaffine"))])
    student = {"encoder": tiny_encoder("roberta"), "encoder_layers": 1, "batch_pieces": 32}
    data = {"teacher": teachers, "unlabelled_data": texts, **NO_GOLD}
    assert train("distilled.jsonnet", epochs=2, **student, **data) == 0
    predicted, gold = found()
    assert predicted == gold
    transformer = span_ner.load(tmp_path / "run").backend.model.encoder.passage_embedder.transformer
    assert len(transformer.encoder.layer) == 1
    assert "texts.jsonl" in (tmp_path / "run/README.md").read_text()

    assert main(["export", str(tmp_path / "run"), str(tmp_path / "export")]) == 0
    exported = Teacher(str(tmp_path / "export")).spans([Document("A pilot flew to Kenya.")])
    assert {s[:3] for s in exported[0] if s[3] > 0.5} == {(0, 7, "PER"), (16, 21, "GPE")}


def test_a_token_classifier_and_text_are_all_that_the_recipe_needs(
    classifier, texts, tiny_encoder, found, tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    tiny = BY_HEART | {"encoder": tiny_encoder("roberta"), "encoder_layers": 1, "batch_pieces": 32}
    settings = tiny | {"epochs": 2, "teacher": classifier(), "unlabelled_data": texts}
    flags = [f"--set={name}={value}" for name, value in settings.items()]
    assert main(["train", "training_config/distilled.jsonnet", "-s", "run", *flags]) == 0
    taught = span_ner.load(classifier()).pipe(read_documents(TINY_CORPUS))
    assert found()[0] == {(d.id, *e.key) for d in taught for e in d.entities} != set()


@pytest.mark.parametrize(
    ("corpus", "files", "splits"),
    [
        ("custom", ["dev"], ["dev"]),
        ("custom", ["train"], ["train"]),
        ("genia", [], ["train", "dev"]),
    ],
)
def test_the_recipe_takes_the_splits_that_there_are(corpus, files, splits, tmp_path, monkeypatch):
    monkeypatch.setenv("SPAN_NER_DATA", str(tmp_path))
    for name in files:
        (tmp_path / f"{name}.conll").touch()
    config = load_config(CONFIGS / "distilled.jsonnet", settings=["teacher=a", f"corpus={corpus}"])
    paths = [config["train_data_path"], config["validation_data_path"]]
    assert list(filter(None, paths)) == [f"corpus:{corpus}/{split}" for split in splits]


def test_a_shallower_student_starts_from_a_deeper_ones_lower_layers(train, trained, tmp_path):
    frozen = {"learning_rate": 0, "encoder_learning_rate": 0}
    assert train(learn=False, continue_from=trained(), encoder_layers=1, **frozen) == 0
    runs = tmp_path / "run", trained()
    shallow, deep = (span_ner.load(run).backend.model.state_dict() for run in runs)
    assert shallow.keys() < deep.keys()
    assert all(".layer.1." in name for name in deep.keys() - shallow.keys())
    assert all(tensor.equal(deep[name]) for name, tensor in shallow.items())


def test_a_two_stage_student_learns_from_a_biaffine_teacher(train, trained, texts, found):
    data = {"teacher": trained(), "unlabelled_data": texts, **NO_GOLD}
    assert train("cpu/two_stage_genia.jsonnet", batch_pieces=32, **data) == 0
    predicted, gold = found()
    assert predicted == gold


def test_a_teacher_gives_every_likely_label_and_runs_once(trained, tmp_path, monkeypatch):
    monkeypatch.setenv("SPAN_NER_CACHE", str(tmp_path))
    documents = [Document(json.loads(line)["text"]) for line in (SAMPLE / "dev.jsonl").open()]
    first = Teacher(str(trained())).spans(documents[:-1])
    assert any(len({span[:2] for span in spans}) < len(spans) for spans in first)

    again, scored = Teacher(str(trained())), []
    score = again.backend.score
    monkeypatch.setattr(again.backend, "score", lambda p, t: scored.extend(p) or score(p, t))
    assert again.spans(documents)[:-1] == first
    assert len(scored) == len(again.backend.builder.build(documents[-1]))


@pytest.mark.skipif(not has_int8_instructions(), reason="needs AVX2")
def test_a_teacher_in_int8_answers_nearly_alike_into_a_cache_of_its_own(
    train, trained, tmp_path, monkeypatch
):
    monkeypatch.setenv("SPAN_NER_CACHE", str(tmp_path))
    assert train(learn=False, teacher=trained(), cpu_int8="true") == 0
    int8, exact = Teacher(str(trained()), cpu_int8=True), Teacher(str(trained()))
    assert int8.cache.exists() and not exact.cache.exists()
    documents = [Document("A pilot flew to Kenya.")]
    found, wanted = ({s[:3]: s[3] for s in t.spans(documents)[0]} for t in (int8, exact))
    assert found != wanted
    likely = {span: probability for span, probability in wanted.items() if probability > 0.1}
    assert len(likely) >= 2
    assert {span: found[span] for span in likely} == pytest.approx(likely, abs=0.05)


def test_dev_and_test_text_is_kept_out(train, trained, write, records, capfd):
    sentence = records[1]["text"].replace(".", " .")
    texts = [records[2]["text"], f"Good news. {sentence}", "Kenya won."]
    data = write("texts.jsonl", [{"text": text} for text in texts])
    assert train(learn=False, teacher=trained(), unlabelled_data=data, lone_fraction=0) == 0
    said = capfd.readouterr().err
    assert "2 passages are left out" in said and ": 3 unlabelled words" in said


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"unlabelled_data": TINY_CORPUS}, "Name a teacher"),
        ({"teacher": "runs/none"}, "runs/none does not exist"),
        ({"encoder_layers": 3}, "has 2 layers, so it cannot keep 3"),
        ({"marked_share": 0}, "must be above 0"),
    ],
)
def test_a_wrong_field_is_explained(train, settings, message, capfd):
    assert train(learn=False, **settings) == 1
    assert message in capfd.readouterr().err


def test_a_token_classifier_cannot_be_continued_from(train, classifier, capfd):
    assert train(learn=False, continue_from=classifier()) == 1
    assert "name it as the teacher" in capfd.readouterr().err


def test_a_small_text_is_repeated_only_where_there_is_no_gold(train, trained, write, monkeypatch):
    steps, length = [], TaughtLoader.__len__
    monkeypatch.setattr(TaughtLoader, "__len__", lambda own: steps.append(length(own)) or steps[-1])
    data = {"teacher": trained(), "unlabelled_data": write("texts.jsonl", [{"text": "Kenya won."}])}
    assert train(learn=False, min_epoch_steps=7, **data) == 0
    assert steps[-1] == 7 + 1
    assert train("cpu/biaffine_genia.jsonnet", "-f", min_epoch_steps=5, **data, **NO_GOLD) == 0
    assert steps[-1] == 5


def test_the_recipe_asks_for_a_teacher():
    with pytest.raises(UserError, match="--set teacher=MODEL"):
        load_config("training_config/distilled.jsonnet")

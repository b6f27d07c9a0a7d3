"""Adding a label changes nothing in the old ones, whatever the new text is."""

import json
import shutil
import tarfile
from collections import Counter

import pytest

import span_ner
from span_ner.commands.main import main
from span_ner.formats import read_documents
from span_ner.training.callbacks.progress import Progress
from span_ner.training.distillation.teacher import Teacher
from span_ner.training.settling.kept_labels import labels_to_keep
from tests.conftest import BY_HEART, TINY_MODELS
from tests.paths import CONFIGS, SAMPLE, TINY_CORPUS

OLD = {"PER", "ORG", "GPE"}
BOAT = {"text": "A jolly boat sank!", "entities": [{"start": 8, "end": 12, "label": "BOAT"}]}
RAIN = {"text": "Heavy rain fell.", "entities": [{"start": 6, "end": 10, "label": "RAIN"}]}
STRAY = {"text": "Zoë rowed.", "entities": [{"start": 0, "end": 3, "label": "PER"}]}
TEXTS = [d.text for path in (TINY_CORPUS, SAMPLE / "dev.jsonl") for d in read_documents(path)]
TEXTS += [BOAT["text"], RAIN["text"], STRAY["text"]]


@pytest.fixture(scope="module")
def go_on(tiny_flags, tmp_path_factory):
    """Trains from `earlier` on these records alone, and gives the run folder."""

    def go_on(earlier, records, *more, name="biaffine", status=0, folder=None):
        folder = folder or tmp_path_factory.mktemp("kept")
        data = folder / "new.jsonl"
        data.write_text("".join(json.dumps(record) + "\n" for record in records))
        config, *own = TINY_MODELS[name]
        settings = BY_HEART | {"min_epoch_steps": 40, "train_data": data, "dev_data": "null"}
        flags = [*tiny_flags, *(f"--set={k}={v}" for k, v in settings.items()), *own, *more]
        command = ["train", str(CONFIGS / config), "-s", str(folder / "run"), *flags]
        assert main([*command, f"--set=continue_from={earlier}"]) == status
        return folder / "run"

    return go_on


@pytest.fixture(scope="module")
def with_boats(go_on, trained):
    return go_on(trained(), [BOAT])


def entities(model, labels, texts=TEXTS, **options):
    documents = span_ner.load(model).pipe(texts, **options)
    return [[(*e.key, e.score) for e in d.entities if e.label in labels] for d in documents]


def finds(model, record):
    start, end, label = record["entities"][0].values()
    return [e[:3] for e in entities(model, {label}, [record["text"]])[0]] == [(start, end, label)]


@pytest.mark.parametrize("name", ["biaffine", "two_stage", "crf", "yu"])
def test_the_old_labels_come_out_as_before_despite_a_stray_mark(name, go_on, trained):
    run = go_on(trained(name), [BOAT, STRAY], "--set=split_hyphens=true", name=name)
    before = entities(trained(name), OLD)
    assert any(before) and entities(run / "model.tar.gz", OLD) == before
    assert finds(run, BOAT)


def test_a_new_label_on_an_old_entity_leaves_it_standing(go_on, trained):
    document = next(d for d in read_documents(TINY_CORPUS) if d.entities)
    start, end, label = document.entities[0].key
    run = go_on(trained(), [{"text": document.text, "entities": [[start, end, "NEW"]]}])
    tagger = span_ner.load(run)
    assert {(start, end, label), (start, end, "NEW")} <= {
        entity.key for entity in tagger.tag(document.text).entities
    }
    flat = tagger.tag(document.text, flat=True).entities
    assert sum(entity.start < end and start < entity.end for entity in flat) == 1


def test_each_added_label_keeps_those_before_it(go_on, with_boats, tmp_path):
    earlier = shutil.copy(with_boats / "model.tar.gz", tmp_path)
    run = go_on(earlier, [RAIN])
    shutil.move(run / "model.tar.gz", earlier)  # it needs nothing from where it came
    assert entities(earlier, OLD | {"BOAT"}) == entities(with_boats, OLD | {"BOAT"})
    assert finds(earlier, RAIN)
    with tarfile.open(earlier) as archive:
        configs = [archive.extractfile(m).read() for m in archive if m.name.endswith("config.json")]
    assert not any(str(tmp_path.parent).encode() in config for config in configs)


def test_more_data_for_an_added_label_adds_no_model(go_on, trained, with_boats):
    run = go_on(with_boats, [BOAT, STRAY])
    assert len(span_ner.load(run).backend.model.earlier_models) == 1
    assert entities(run, OLD) == entities(trained(), OLD) and finds(run, BOAT)


def test_data_that_marks_the_old_labels_trains_them(go_on, trained):
    records = [json.loads(line) for line in TINY_CORPUS.read_text().splitlines()]
    run = go_on(trained(), [*records, STRAY])
    assert not span_ner.load(run).backend.model.earlier_models
    assert finds(run, STRAY) and not finds(trained(), STRAY)


def test_the_labels_to_keep_can_be_named(go_on, trained, capfd):
    run = go_on(trained(), [BOAT, STRAY], "--set=keep_labels=ORG,GPE")
    assert entities(run, {"ORG", "GPE"}) == entities(trained(), {"ORG", "GPE"})
    assert finds(run, STRAY)
    go_on(trained(), [BOAT], "--set=keep_labels=BOAT", status=1)
    assert "keep_labels names 'BOAT'" in capfd.readouterr().err


@pytest.mark.parametrize(
    ("marks", "fixed", "kept"),
    [
        ({"NEW": 50}, "", "AB"),
        ({"NEW": 50, "A": 1}, "", "AB"),
        ({"NEW": 50, "A": 50}, "", "AB"),
        ({"NEW": 50, "A": 20, "B": 20}, "", ""),
        ({"A": 2, "B": 1}, "", ""),
        ({"A": 500, "B": 5}, "", ""),
        ({"A": 1, "B": 50}, "", "A"),
        ({"A": 15, "B": 50}, "A", "A"),
        ({"A": 50}, "A", "B"),
    ],
)
def test_which_labels_are_kept(marks, fixed, kept):
    assert labels_to_keep("AB", fixed, Counter(marks)) == list(kept)


@pytest.mark.parametrize("name", ["biaffine", "two_stage"])
def test_an_export_holds_every_model_with_its_own_threshold(name, go_on, trained, tmp_path):
    run = go_on(trained(name), [BOAT], "--set=threshold=0.2", name=name)
    assert main(["export", str(run), str(tmp_path / "export")]) == 0
    for threshold in (None, 0.05, {"PER": 0.05}):
        wanted, found = (
            [e[:3] for each in entities(m, OLD | {"BOAT"}, threshold=threshold) for e in each]
            for m in (run, tmp_path / "export")
        )
        assert found == wanted and {label for *_, label in found} == OLD | {"BOAT"}


def test_it_teaches_every_label(with_boats):
    documents = [*read_documents(TINY_CORPUS), span_ner.Document(BOAT["text"])]
    taught = Teacher(str(with_boats)).spans(documents)
    likely = [{span[:3] for span in spans if span[3] > 0.5} for spans in taught]
    assert all({e.key for e in d.entities} <= s for d, s in zip(documents, likely, strict=True))
    assert (8, 12, "BOAT") in likely[-1]


def test_a_stopped_run_still_keeps_them(go_on, trained, tmp_path, monkeypatch):
    def stop(self, trainer, metrics, epoch, **kwargs):
        if epoch == 1:
            raise KeyboardInterrupt

    flags = ["--set=epochs=2", "--set=min_epoch_steps=20", "--set=split_hyphens=true"]
    with monkeypatch.context() as patch:
        patch.setattr(Progress, "on_epoch", stop)
        go_on(trained(), [BOAT], *flags, folder=tmp_path, status=130)
    run = go_on(trained(), [BOAT], *flags, "--recover", folder=tmp_path)
    assert entities(run, OLD) == entities(trained(), OLD) and finds(run, BOAT)


def test_other_word_vectors_are_refused(go_on, trained, tmp_path, capfd):
    vectors = (CONFIGS.parent / "fixtures/tiny.vec").read_text().splitlines()
    (tmp_path / "other.vec").write_text("\n".join([vectors[0], *vectors[:0:-1]]) + "\n")
    go_on(trained("yu"), [BOAT], f"--set=vectors={tmp_path / 'other.vec'}", name="yu", status=1)
    assert "has other word vectors" in capfd.readouterr().err

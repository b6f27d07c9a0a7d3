"""What the custom recipes choose from the data: the encoder, the epochs, and how words are read."""

import json
import shutil

import pytest
from transformers import AutoModel

import span_ner
from span_ner.commands.main import main
from span_ner.formats import read_documents
from span_ner.training.callbacks.progress import Progress
from span_ner.training.configs import load_config
from span_ner.training.settling import settle
from tests.conftest import BY_HEART
from tests.paths import CONFIGS, ROOT, TINY_CORPUS
from tests.tiny_encoders import write_encoder

CASES = ROOT / "fixtures/cases/training"
TELUGU, THAI = CASES / "telugu.jsonl", CASES / "thai-words.conll"
CUSTOM = CONFIGS / "cpu/custom.jsonnet"
NORWEGIAN = "Hun reiste til byen med toget og kom hjem sent"


@pytest.fixture(scope="module")
def multilingual(tmp_path_factory):
    folder = tmp_path_factory.mktemp("multilingual")
    texts = [document.text for path in (TELUGU, THAI) for document in read_documents(path)]
    write_encoder("bert", [*texts, NORWEGIAN], folder)
    return folder


@pytest.fixture
def choices(tiny_encoder, multilingual):
    encoders = [
        {"name": str(tiny_encoder()), "learning_rate": 0.003},
        {"name": str(multilingual), "layers": 1, "learning_rate": 0.002, "pieces": 0.9},
    ]
    return f"encoder_choices={json.dumps(encoders)}"


def write(path, text, entities=((0, 3, "X"),)):
    spans = [{"start": start, "end": end, "label": label} for start, end, label in entities]
    path.write_text(json.dumps({"text": text, "entities": spans}) + "\n")
    return path


def settled(data, *settings, recipe=CUSTOM):
    return settle(load_config(recipe, settings=[f"train_data={data}", "dev_data=null", *settings]))


def chosen(config):
    embedder = config["model"]["encoder"]["passage_embedder"]
    readers = config["dataset_reader"], config["validation_dataset_reader"]
    assert {reader["encoder"] for reader in readers} == {embedder["model_name"]}
    [[_, group]] = config["trainer"]["optimizer"]["parameter_groups"]
    return embedder["model_name"], embedder["depth"], group["lr"]


def train(run, data, *settings, flags=()):
    settings = [f"train_data={data}", "dev_data=null", "cpu_bf16=false", *settings]
    flags = [*flags, *(f"--set={setting}" for setting in settings)]
    return main(["train", str(CUSTOM), "-s", str(run), *flags])


@pytest.mark.parametrize("recipe", [CUSTOM, CONFIGS / "custom.jsonnet"])
def test_the_encoder_is_the_one_that_reads_the_text(
    recipe, choices, tiny_encoder, multilingual, tmp_path
):
    assert chosen(settled(TINY_CORPUS, choices, recipe=recipe)) == (
        str(tiny_encoder()),
        None,
        0.003,
    )
    for data in (TELUGU, write(tmp_path / "no.jsonl", NORWEGIAN)):
        assert chosen(settled(data, choices, recipe=recipe)) == (str(multilingual), 1, 0.002)


def test_no_other_tokenizer_is_fetched_where_the_first_fits(multilingual, tmp_path):
    encoders = [{"name": str(multilingual), "learning_rate": 1}, {"name": "./absent", "pieces": 1}]
    data = write(tmp_path / "no.jsonl", NORWEGIAN)
    assert chosen(settled(data, f"encoder_choices={json.dumps(encoders)}"))[0] == str(multilingual)


def test_what_the_user_sets_is_kept(choices, multilingual):
    own = settled(TELUGU, choices, "encoder_layers=2", "encoder_learning_rate=0.5", "epochs=7")
    assert chosen(own) == (str(multilingual), 2, 0.5) and own["trainer"]["num_epochs"] == 7
    assert chosen(settled(TELUGU, f"encoder={multilingual}")) == (str(multilingual), None, 1.5e-4)


@pytest.mark.parametrize("recipe", [CUSTOM, CONFIGS / "cpu/two_stage_genia.jsonnet"])
def test_an_encoder_that_cannot_read_the_text_is_refused(recipe, tiny_encoder):
    with pytest.raises(span_ner.UserError, match="cannot read the training text"):
        settled(TELUGU, f"encoder={tiny_encoder()}", recipe=recipe)


def test_the_choice_is_said_stored_and_kept_by_a_stopped_run(
    choices, multilingual, tmp_path, monkeypatch, capfd
):
    def stop(self, trainer, metrics, epoch, **kwargs):
        if epoch == 1:
            raise KeyboardInterrupt

    run, settings = tmp_path / "run", [choices, "min_epoch_steps=0", "epoch_choices=[[0, 2]]"]
    with monkeypatch.context() as patch:
        patch.setattr(Progress, "on_epoch", stop)
        assert train(run, TELUGU, *settings) == 130
    said = capfd.readouterr().err
    assert f"The encoder is {multilingual}" in said
    assert "pieces a word" in said and "Training takes 2 epochs" in said
    monkeypatch.setattr("span_ner.training.settling.encoder.GOOD_COST", 100)
    assert train(run, TELUGU, *settings, flags=["--recover"]) == 0
    stored = json.loads((run / "config.json").read_text())
    assert chosen(stored) == (str(multilingual), 1, 0.002) and "choices" not in stored


def test_going_on_keeps_the_encoder_though_its_folder_is_gone(
    choices, multilingual, tmp_path, capfd
):
    encoder = shutil.copytree(multilingual, tmp_path / "mine")
    short = ["epochs=1", "min_epoch_steps=0"]
    own = [f"encoder={encoder}", "encoder_layers=1", "word_shapes=false"]
    assert train(tmp_path / "first", TELUGU, *short, *own) == 0
    shutil.rmtree(encoder)
    short += [f"continue_from={tmp_path / 'first/model.tar.gz'}", "encoder_learning_rate=0"]
    assert train(tmp_path / "second", TELUGU, choices, *short) == 0
    assert "extras" not in capfd.readouterr().err
    old, new = (
        span_ner.load(tmp_path / name).backend.model.encoder.state_dict()
        for name in ("first", "second")
    )
    assert old.keys() == new.keys() and all(old[name].equal(new[name]) for name in old)


@pytest.mark.parametrize(("words", "epochs"), [(5, 9), (100, 4), (1_000, 2)])
def test_the_epochs_follow_from_the_word_pieces(words, epochs, tiny_encoder, tmp_path):
    data = write(tmp_path / "train.jsonl", "The " * words)
    table = "epoch_choices=[[0, 9], [100, 4], [500, 2]]"
    assert settled(data, f"encoder={tiny_encoder()}", table)["trainer"]["num_epochs"] == epochs
    own = [{"name": str(tiny_encoder()), "learning_rate": 1, "epochs": [[0, 3]]}]
    assert settled(data, f"encoder_choices={json.dumps(own)}")["trainer"]["num_epochs"] == 3


def test_words_of_many_pieces_count_as_more_data(tiny_encoder, tmp_path):
    data = write(tmp_path / "train.jsonl", "Theteehehe " * 50)
    table = "epoch_choices=[[0, 9], [100, 4]]"
    assert settled(data, f"encoder={tiny_encoder()}", table)["trainer"]["num_epochs"] == 4


def test_the_batch_size_is_the_chosen_encoder_s(tiny_encoder):
    def size(*settings):
        return settled(TINY_CORPUS, *settings)["data_loader"]["batch_sampler"]["batch_pieces"]

    own = [{"name": str(tiny_encoder()), "learning_rate": 1, "batch_pieces": 99}]
    assert size(f"encoder_choices={json.dumps(own)}") == 99
    assert size(f"encoder_choices={json.dumps(own)}", "batch_pieces=50") == 50
    assert size(f"encoder={tiny_encoder()}") == 640


@pytest.mark.parametrize(("count", "changed"), [(1, {"1"}), (2, {"embeddings", "0", "1"})])
def test_only_the_highest_layers_train(count, changed, tiny_encoder, tmp_path):
    settings = [f"encoder={tiny_encoder()}", "epochs=1", "min_epoch_steps=3"]
    assert train(tmp_path / "run", TINY_CORPUS, *settings, f"trained_layers={count}") == 0
    embedder = span_ner.load(tmp_path / "run").backend.model.encoder.passage_embedder
    before = AutoModel.from_pretrained(tiny_encoder()).state_dict()
    after = embedder.transformer.state_dict()
    names = [
        name.removeprefix("encoder.layer.") for name in after if not after[name].equal(before[name])
    ]
    assert {name.split(".")[0] for name in names} == changed


def test_training_no_layer_is_refused(tiny_encoder, tmp_path, capfd):
    assert train(tmp_path / "run", TINY_CORPUS, f"encoder={tiny_encoder()}", "trained_layers=0")
    assert "give 1 or more" in capfd.readouterr().err


def test_a_span_with_two_labels_gets_both(tiny_encoder, tmp_path):
    text, entities = "China opened.", [(0, 5, "GPE"), (0, 5, "ORG")]
    data = write(tmp_path / "train.jsonl", text, entities)
    assert train(tmp_path / "run", data, f"encoder={tiny_encoder()}", "epochs=1") == 0
    assert sorted(e.key for e in span_ner.load(tmp_path / "run").tag(text).entities) == entities
    assert "sigmoid" not in settled(TINY_CORPUS, f"encoder={tiny_encoder()}")["model"]["loss"]


def test_a_model_of_split_thai_words_finds_names_in_unspaced_text(multilingual, tmp_path):
    learn = [f"{name}={value}" for name, value in (BY_HEART | {"min_epoch_steps": 80}).items()]
    assert train(tmp_path / "run", THAI, f"encoder={multilingual}", "epochs=1", *learn) == 0
    tagger = span_ner.load(tmp_path / "run")
    lines = (CASES / "thai-raw.txt").read_text("utf-8").splitlines()
    found = [[(e.text, e.label, e.score) for e in d.entities] for d in tagger.pipe(lines)]
    assert found[0] == found[1] and [entity[:2] for entity in found[0]] == [("สมพร", "PER")]

    builder = tagger.backend.builder
    [passage] = builder.build(span_ner.Document("มาตอนสาย" * 15 + "มา"))[:1]
    assert builder.encoder.unknown_id not in passage.pieces.ids


@pytest.mark.parametrize(
    ("text", "is_joined"),
    [("นก มา หา สมพร", True), ("นกมาหาสมพรตอนสาย ตาพาสมพรมาทางลาน", False), (NORWEGIAN, False)],
)
def test_only_split_words_are_joined(text, is_joined, multilingual, tmp_path):
    config = settled(
        write(tmp_path / "train.jsonl", text, [(0, 2, "X")]), f"encoder={multilingual}"
    )
    assert config["dataset_reader"]["join_words"] is is_joined

"""Every shipped mixin changes the built model as its name says, and the result still trains."""

from dataclasses import dataclass
from functools import cache

import pytest
import torch
from allennlp.commands.train import TrainModel
from allennlp.common import Params
from allennlp.modules.seq2seq_encoders import GruSeq2SeqEncoder
from allennlp.modules.span_extractors import EndpointSpanExtractor, SelfAttentiveSpanExtractor

import span_ner.plugin  # noqa: F401 (registers the components)
from span_ner.corpora.sources import data_names, find_source
from span_ner.errors import UserError
from span_ner.modules.encoders.highway_lstm import HighwayBiLstm
from span_ner.modules.regions.region_classifier import RegionLogits
from span_ner.modules.span_scorers.biaffine import BiaffineScorer
from span_ner.predictors.torch_backend import TorchBackend
from span_ner.scoring.evaluation import evaluate
from span_ner.tagger import Tagger
from span_ner.training.configs import load_config
from tests.paths import CONFIGS, ROOT, TINY_CORPUS

YU = "biaffine_conll2003"
LI = "cpu/two_stage_conll2003"
PROPOSER = "proposer_conll2003"

CHECKS = []  # (mixin, recipe, check)


def shows(mixin, *recipes):
    """Registers check(plain, ablated) as the evidence for a mixin on these recipes."""

    def register(check):
        CHECKS.extend((mixin, recipe, check) for recipe in recipes)
        return check

    return register


@dataclass
class Built:
    config: dict
    trainer: object

    @property
    def model(self):
        return self.trainer.model

    @property
    def passages(self):
        instances = self.trainer._validation_data_loader.iter_instances()
        return [instance["passages"].metadata for instance in instances]

    def has(self, kind):
        return any(isinstance(module, kind) for module in self.model.modules())

    def width_of_words(self):
        batch = next(iter(self.trainer.data_loader))
        return self.model.encoder.embed(batch["passages"], batch.get("words")).size(-1)

    def step(self):
        self.trainer.optimizer.zero_grad()
        loss = self.model.train()(**next(iter(self.trainer.data_loader)))["loss"]
        loss.backward()
        self.trainer.optimizer.step()
        return loss


@pytest.fixture(scope="module")
def build(tmp_path_factory, tiny_encoder):
    """The encoder and the vectors come by variable, since `--set` would override a mixin."""

    def make(recipe, *mixins, settings=()):
        if "sample" not in mixins:
            data = [f"{split}_data={TINY_CORPUS}" for split in ("train", "dev")]
            settings = [*data, "train_on_dev=false", *settings]
        with pytest.MonkeyPatch.context() as patch:
            patch.setenv("SPAN_NER_ENCODER", str(tiny_encoder()))
            if recipe == YU:
                patch.setenv("SPAN_NER_VECTORS", str(ROOT / "fixtures" / "tiny.vec"))
            config = load_config(CONFIGS / f"{recipe}.jsonnet", mixins, settings)
        params = Params(config).duplicate()
        for key in ("random_seed", "numpy_seed", "pytorch_seed", "include_in_archive"):
            params.pop(key)
        params.pop("distributed")
        torch.manual_seed(0)
        folder = str(tmp_path_factory.mktemp("run"))
        trainer = TrainModel.from_params(params, serialization_dir=folder, local_rank=0).trainer
        return Built(config, trainer)

    return make


@pytest.fixture(scope="module")
def unchanged(build):
    return cache(build)


# Yu et al.


@shows("bilstm_crf", YU, LI)
def a_crf_reads_a_bilstm(plain, ablated):
    a_crf_replaces_the_span_head(plain, ablated)
    assert isinstance(ablated.model.encoder.contextualizer, HighwayBiLstm)


@shows("no_start_end_layers", YU)
def the_scorer_reads_the_words_themselves(plain, ablated):
    assert plain.model.scorer.weight.size(0) == 150 + 1
    assert ablated.model.scorer.weight.size(0) == ablated.model.encoder.get_output_dim() + 1
    assert [name for name, _ in ablated.model.scorer.named_parameters()] == ["weight"]


@shows("no_bilstm", YU)
def the_embeddings_go_straight_to_the_scorer(plain, ablated):
    assert plain.has(HighwayBiLstm) and not ablated.has(HighwayBiLstm | torch.nn.LSTM)
    assert ablated.model.scorer.start_layer.in_features == plain.width_of_words()


@shows("no_bert", YU)
def the_words_lose_the_transformer(plain, ablated):
    assert not any("transformer" in name for name in ablated.model.state_dict())
    lost = plain.model.encoder.passage_embedder.get_output_dim()
    assert ablated.width_of_words() == plain.width_of_words() - lost


def loses_embedder(plain, ablated, name):
    before, after = (b.model.encoder.word_embedder._token_embedders for b in (plain, ablated))
    assert set(before) - set(after) == {name}
    assert ablated.width_of_words() == plain.width_of_words() - before[name].get_output_dim()


@shows("no_fasttext", YU)
def the_words_lose_their_vectors(plain, ablated):
    loses_embedder(plain, ablated, "vectors")


@shows("no_characters", YU)
def the_words_lose_their_characters(plain, ablated):
    loses_embedder(plain, ablated, "characters")


# Li


def classify(built, words):
    """The second stage's logits for words 1 to 3 of one sentence."""
    mask = torch.ones(words.shape[:2], dtype=torch.bool)
    return built.model.classifier.eval()(words, mask, torch.tensor([[0, 1, 3]]))


def heeds_word(built, index):
    words = torch.randn(1, 5, built.model.encoder.get_output_dim())
    changed = words.clone()
    changed[0, index] *= -3
    before, after = classify(built, words), classify(built, changed)
    return not (before.entityness.equal(after.entityness) and before.types.equal(after.types))


@shows("no_start_end_prediction", LI)
def a_region_is_judged_without_its_neighbours(plain, ablated):
    assert [heeds_word(plain, index) for index in range(5)] == [True] * 5
    assert [heeds_word(ablated, index) for index in range(5)] == [False, True, True, True, False]
    words = torch.randn(1, 5, plain.model.encoder.get_output_dim())
    assert len(classify(plain, words).boundaries) == 2 and not classify(ablated, words).boundaries


@shows("no_max_pooling", LI)
def the_middle_of_a_region_does_not_count(plain, ablated):
    assert heeds_word(plain, 2) and not heeds_word(ablated, 2)
    assert heeds_word(ablated, 1)


@shows("no_random_negatives", LI)
def only_proposals_and_entities_are_trained_on(plain, ablated):
    nothing_proposed = torch.zeros(1, 5, 5, dtype=torch.bool)
    inputs = nothing_proposed, torch.ones(1, 5, dtype=torch.bool), torch.tensor([[0, 1, 3, 1]])
    assert plain.model.loss.training_regions(*inputs).sum() == 2
    assert ablated.model.loss.training_regions(*inputs).nonzero().tolist() == [[0, 1, 3]]


def has_channels(heads, features):
    def check(plain, ablated):
        for built, expected in ((plain, (32, 64)), (ablated, (heads, features))):
            classifier = built.model.classifier
            for head, pooled in (
                (classifier.start_head, classifier.entityness_features),
                (classifier.end_head, classifier.type_features),
            ):
                assert (head.output.in_features, pooled.linear.out_features) == expected

    return check


shows("quarter_channels", LI)(has_channels(8, 16))
shows("half_channels", LI)(has_channels(16, 32))
shows("double_channels", LI)(has_channels(64, 128))


@shows("overlap_loss", LI)
def a_near_miss_adds_a_fifth_of_its_type_loss(plain, ablated):
    def added(first, last):
        logits = RegionLogits(torch.zeros(1, 2), torch.zeros(1, 3), ())
        mask, entity = torch.ones(1, 6, dtype=torch.bool), torch.tensor([[0, 0, 3, 1]])
        inputs = logits, torch.tensor([[0, first, last]]), mask, entity
        return float(ablated.model.loss(*inputs) - plain.model.loss(*inputs))

    assert added(1, 3) == pytest.approx(0.2 * torch.tensor(3.0).log().item(), abs=1e-6)
    assert added(0, 3) == added(3, 5) == 0


# Ours


@shows("no_context", YU, LI)
def a_passage_is_one_sentence(plain, ablated):
    assert max(len(passage.segments) for passage in plain.passages) == 2
    assert len(ablated.passages) == sum(len(passage.segments) for passage in plain.passages)
    seen = {tuple(passage.words): passage.pieces.ids for passage in ablated.passages}
    pieces = seen["It", "rained", "all", "day", "."]
    whole = next(p.pieces.ids for p in plain.passages if "rained" in p.words)
    assert pieces[:-1] == whole[: len(pieces) - 1] and len(pieces) < len(whole)


@shows("gru", YU, LI)
def a_gru_reads_the_sentence(plain, ablated):
    contextualizer = ablated.model.encoder.contextualizer
    assert isinstance(contextualizer, GruSeq2SeqEncoder) and contextualizer.is_bidirectional()
    assert not plain.has(torch.nn.GRU) and not ablated.has(HighwayBiLstm | torch.nn.LSTM)


def extracts_with(kind):
    def check(plain, ablated):
        assert ablated.has(kind) and not plain.has(kind)
        assert not ablated.has(BiaffineScorer)
        extractors = [m for n, m in ablated.model.named_modules() if n.endswith(".extractor")]
        assert {type(extractor) for extractor in extractors} == {kind}

    return check


shows("endpoint_extractor", YU, LI)(extracts_with(EndpointSpanExtractor))
shows("attention_extractor", YU, LI)(extracts_with(SelfAttentiveSpanExtractor))


@shows("sample", YU, LI)
def it_reads_the_sample_corpus(plain, ablated):
    assert data_names(ablated.config) == ["corpus:sample/train", "corpus:sample/dev"]
    assert set(ablated.model.labels) > set(plain.model.labels)


# The taggers


def is_tagger(ablated, name):
    assert type(ablated.model.tagger).__name__ == name
    assert {name for name, _ in ablated.model.named_children()} == {"encoder", "tagger"}
    assert ablated.model.threshold is None
    assert ablated.config["dataset_reader"]["max_width"] is None
    assert ablated.config["trainer"]["validation_metric"] == "+f1"


@shows("crf_tagger", YU, LI)
def a_crf_replaces_the_span_head(plain, ablated):
    is_tagger(ablated, "CrfTagger")


@shows("simple_tagger", YU, LI, PROPOSER)
def a_softmax_replaces_the_span_head(plain, ablated):
    is_tagger(ablated, "SimpleTagger")


def test_every_mixin_has_a_check():
    shipped = {path.stem for path in (CONFIGS / "ablations").iterdir()}
    assert shipped == {mixin for mixin, _, _ in CHECKS}


@pytest.mark.parametrize(
    ("mixin", "recipe", "check"), CHECKS, ids=[f"{mixin}-{recipe}" for mixin, recipe, _ in CHECKS]
)
def test_a_mixin_does_what_its_name_says_and_trains(build, unchanged, mixin, recipe, check):
    ablated = build(recipe, mixin)
    check(unchanged(recipe), ablated)

    weights = [weight for weight in ablated.model.parameters() if weight.requires_grad]
    before = [weight.detach().clone() for weight in weights]
    # The first step of a warm-up moves nothing.
    for group in ablated.trainer.optimizer.param_groups:
        group["lr"] = 1e-3
    assert ablated.step().isfinite()
    assert all(weight.isfinite().all() for weight in weights)
    assert not all(map(torch.equal, before, weights))

    batch = next(iter(ablated.trainer._validation_data_loader))
    with torch.no_grad():
        output = ablated.model.eval()(**batch)
    assert output["loss"].isfinite() and len(output["spans"]) == len(batch["gold"])


@pytest.mark.parametrize("mixin", ["crf_tagger", "simple_tagger"])
def test_a_tagger_that_knows_the_corpus_by_heart_misses_the_nested_entities(build, mixin):
    settings = ["input_dropout=0", "lone_fraction=0", "train_piece_embeddings=true"]
    built = build(LI, mixin, settings=[*settings, "cpu_bf16=false"])
    for group in built.trainer.optimizer.param_groups:
        group["lr"] = 0.01
    for _ in range(80):
        built.step()

    reader = built.trainer._validation_data_loader.reader
    documents = list(find_source(str(TINY_CORPUS)).read())
    result = evaluate(Tagger(TorchBackend(built.model, reader)), documents)
    with torch.no_grad():
        for batch in built.trainer._validation_data_loader:
            built.model(**batch)
    # Of 13 entities, 5 lie inside another.
    for scores in (result.to_json(), built.model.get_metrics(reset=True)):
        assert (scores["precision"], scores["recall"]) == (1, pytest.approx(8 / 13))


@pytest.mark.parametrize(
    ("recipe", "mixin", "message"),
    [
        (YU, "half_channels", "never uses it"),
        (LI, "no_start_end_layers", "never uses it"),
        (LI, "no_bert", "no input"),
        (PROPOSER, "endpoint_extractor", "not a region_proposer"),
    ],
)
def test_a_mixin_that_does_not_fit_is_refused_before_anything_is_built(recipe, mixin, message):
    with pytest.raises(UserError, match=message):
        load_config(CONFIGS / f"{recipe}.jsonnet", [mixin])

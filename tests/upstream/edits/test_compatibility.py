import pytest
import torch
import transformers
from allennlp.common import Params, cached_transformers
from allennlp.common.checks import ConfigurationError, check_for_gpu
from allennlp.common.util import peak_gpu_memory
from allennlp.data import Token, Vocabulary
from allennlp.data.data_loaders.data_collator import LanguageModelingDataCollator
from allennlp.data.token_indexers import PretrainedTransformerIndexer
from allennlp.data.tokenizers import PretrainedTransformerTokenizer
from allennlp.models import load_archive
from allennlp.nn.util import get_range_vector
from allennlp.training.learning_rate_schedulers import LearningRateScheduler
from allennlp.training.optimizers import Optimizer
from allennlp_models.tagging import CrfTagger
from torch._subclasses.fake_tensor import FakeTensorMode

PIECES = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", "a", "b", "ana", "lima", "left", "##s"]


@pytest.fixture(scope="module")
def bert(tmp_path_factory):
    """A one-layer BERT, stored in half precision."""
    folder = tmp_path_factory.mktemp("bert")
    vocabulary = {piece: index for index, piece in enumerate(PIECES)}
    transformers.BertTokenizer(vocab=vocabulary).save_pretrained(folder)
    sizes = {"hidden_size": 8, "intermediate_size": 8, "num_attention_heads": 1}
    settings = transformers.BertConfig(vocab_size=len(PIECES), num_hidden_layers=1, **sizes)
    transformers.BertModel(settings).half().save_pretrained(folder)
    return str(folder)


def make_optimizer(**settings):
    weight = torch.nn.Parameter(torch.ones(1))
    return Optimizer.from_params(Params(settings), model_parameters=[("weight", weight)]), weight


def test_huggingface_adamw_takes_a_bias_corrected_step():
    optimizer, weight = make_optimizer(type="huggingface_adamw", lr=0.1)
    weight.grad = torch.ones(1)
    optimizer.step()
    assert weight.item() == pytest.approx(0.9)


def test_huggingface_adamw_does_not_ignore_correct_bias():
    with pytest.raises(ConfigurationError, match="correct_bias"):
        make_optimizer(type="huggingface_adamw", correct_bias=False)


def test_reduce_on_plateau_lowers_the_rate():
    optimizer, _ = make_optimizer(type="sgd", lr=1.0)
    settings = Params({"type": "reduce_on_plateau", "patience": 0, "factor": 0.5})
    scheduler = LearningRateScheduler.from_params(settings, optimizer=optimizer)
    scheduler.step(1.0)
    scheduler.step(2.0)
    assert optimizer.param_groups[0]["lr"] == 0.5


def test_tokenizer_gives_pieces_and_offsets(bert):
    tokenizer = PretrainedTransformerTokenizer(bert)
    tokens = tokenizer.tokenize("Ana limas")
    assert [token.text for token in tokens] == ["[CLS]", "ana", "lima", "##s", "[SEP]"]
    assert [token.idx for token in tokens] == [None, 0, 4, 8, None]
    assert tokenizer.intra_word_tokenize(["Ana", "limas"])[1] == [(1, 1), (2, 3)]


def test_indexer_wraps_each_segment_in_special_tokens(bert):
    indexer = PretrainedTransformerIndexer(bert, max_length=4)
    tokens = [Token(piece) for piece in ["[CLS]", "ana", "left", "lima", "[SEP]"]]
    indices = indexer.tokens_to_indices(tokens, Vocabulary())["token_ids"]
    assert " ".join(PIECES[index] for index in indices) == "[CLS] ana left [SEP] [CLS] lima [SEP]"


@pytest.mark.parametrize("load_weights", [True, False])
def test_transformer_is_built_in_full_precision(bert, load_weights):
    cached_transformers._clear_caches()
    assert cached_transformers.get(bert, False, load_weights=load_weights).dtype == torch.float32
    cached_transformers._clear_caches()


def test_reinit_modules_changes_the_last_layer_alone(bert):
    loaded = cached_transformers.get(bert, True).state_dict()
    changed = cached_transformers.get(bert, True, reinit_modules=1).state_dict()
    different = [name for name in loaded if not torch.equal(loaded[name], changed[name])]
    assert different
    assert all(name.startswith("encoder.layer.0.") for name in different)


def test_language_model_collator_masks_as_often_as_asked(bert):
    collator = LanguageModelingDataCollator(bert, mlm_probability=1.0)
    batch = {"source": {"tokens": {"token_ids": torch.full((1, 20), 7)}}}
    assert collator.process_tokens(batch)["source"]["tokens"]["labels"].tolist() == [[7] * 20]


def test_absent_gpu_gets_a_clear_error():
    with pytest.raises(ConfigurationError, match="GPU"):
        check_for_gpu(torch.cuda.device_count())


@pytest.mark.filterwarnings("error")
def test_the_peak_of_gpu_memory_is_reset_with_no_warning(monkeypatch):
    reset = []
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(torch.cuda, "current_device", lambda: 0)
    monkeypatch.setattr(torch.cuda, "max_memory_allocated", lambda: 512)
    monkeypatch.setattr(torch.cuda, "reset_peak_memory_stats", reset.append)
    assert peak_gpu_memory() == {0: 512} and reset == [0]


def test_a_range_is_made_on_the_gpu_that_is_named():
    with FakeTensorMode():  # needs no GPU
        numbers = get_range_vector(3, 0)
    assert (str(numbers.device), numbers.dtype, len(numbers)) == ("cuda:0", torch.long, 3)


def test_crf_tagger_trains_over_bert_and_reloads(bert, config, train):
    mismatched = {"tokens": {"type": "pretrained_transformer_mismatched", "model_name": bert}}
    config["dataset_reader"]["token_indexers"] = mismatched
    config["model"].update(type="crf_tagger", label_encoding="BIOUL")
    config["model"]["text_field_embedder"] = {"token_embedders": mismatched}
    config["trainer"].update(num_epochs=12, optimizer={"type": "huggingface_adamw", "lr": 0.05})
    archive = load_archive(train() / "model.tar.gz")
    assert isinstance(archive.model, CrfTagger)
    instance = archive.dataset_reader.text_to_instance([Token("ana"), Token("left")])
    archive.dataset_reader.apply_token_indexers(instance)
    assert archive.model.eval().forward_on_instance(instance)["tags"] == ["U-PER", "O"]

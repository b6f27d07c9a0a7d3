"""What is done for a GPU. Most of it can be seen in torch's switches, with no device."""

from types import SimpleNamespace

import pytest
import torch
from allennlp.common import Lazy, Params
from allennlp.modules import Seq2SeqEncoder
from allennlp.modules.span_extractors import SpanExtractor
from torch.testing import assert_close

import span_ner
from span_ner.modules.encoders import word_encoder
from span_ner.modules.precision import full_precision, rnn_would_use_fp16, training_precision
from span_ner.modules.regions.span_extractors import extract
from span_ner.predictors.torch_backend import batch_pieces_for

CUDA = torch.device("cuda")


@pytest.fixture
def cuda_autocast():
    """Sets what the trainer's autocast sets."""

    def enable(dtype):
        torch.set_autocast_enabled("cuda", True)
        torch.set_autocast_dtype("cuda", dtype)

    yield enable
    torch.set_autocast_enabled("cuda", False)
    torch.set_autocast_dtype("cuda", torch.float16)


def test_full_precision_turns_tf32_and_autocast_off_for_its_time(cuda_autocast):
    kernels = torch.backends.cuda.matmul, torch.backends.cudnn.conv, torch.backends.cudnn.rnn
    before = [kernel.fp32_precision for kernel in kernels]
    cuda_autocast(torch.bfloat16)
    with full_precision(CUDA):
        assert [kernel.fp32_precision for kernel in kernels] == ["ieee"] * 3
        assert not torch.is_autocast_enabled("cuda")
    assert [kernel.fp32_precision for kernel in kernels] == before and "tf32" in before
    assert torch.is_autocast_enabled("cuda")


@pytest.mark.parametrize("device", ["cpu", pytest.param("cuda", marks=pytest.mark.gpu)])
def test_a_model_scores_the_same_under_the_trainers_autocast(trained, device):
    tagger, text = (
        span_ner.load(trained(), device=device, threshold=0.01),
        "The Bank of Kenya left.",
    )
    with torch.autocast(device, torch.bfloat16):
        inside = tagger.tag(text).entities
    assert inside == tagger.tag(text).entities != []


def test_training_on_a_gpu_leaves_cudnns_attention_off():
    torch.backends.cuda.enable_cudnn_sdp(True)
    with training_precision(torch.device("cpu"), cpu_bf16=False):
        assert torch.backends.cuda.cudnn_sdp_enabled()
    with training_precision(CUDA, cpu_bf16=False):
        pass
    assert not torch.backends.cuda.cudnn_sdp_enabled()


def test_only_bf16_on_cuda_would_put_an_rnn_in_unscaled_fp16(cuda_autocast):
    assert not rnn_would_use_fp16(CUDA)
    cuda_autocast(torch.float16)
    assert not rnn_would_use_fp16(CUDA)
    cuda_autocast(torch.bfloat16)
    assert rnn_would_use_fp16(CUDA) and not rnn_would_use_fp16(torch.device("cpu"))


@pytest.mark.parametrize("device", ["cpu", pytest.param("cuda", marks=pytest.mark.gpu)])
@pytest.mark.parametrize(
    "config",
    [
        {"type": "highway_bilstm"},
        {"type": "highway_bilstm", "tied_gates": True},
        {"type": "gru", "hidden_size": 3},
    ],
)
def test_a_recurrent_contextualizer_then_runs_in_fp32(config, device, monkeypatch):
    if device == "cpu":
        monkeypatch.setattr(word_encoder, "rnn_would_use_fp16", lambda device: True)
    embedder, reader = (
        SimpleNamespace(get_output_dim=lambda: 4),
        Lazy(Seq2SeqEncoder, Params(config)),
    )
    encoder = word_encoder.WordEncoder(embedder, contextualizer=reader).to(device).eval()
    inputs = torch.randn(6, 4), torch.arange(6).reshape(2, 3), torch.ones(2, 3).bool()
    inputs = [tensor.to(device) for tensor in inputs]
    with torch.autocast(device, torch.bfloat16):
        inside = encoder.contextualize(*inputs)
    assert_close(inside, encoder.contextualize(*inputs))


@pytest.mark.parametrize("name", ["endpoint", "self_attentive"])
def test_an_extractor_runs_where_the_words_are_not_on_the_default_device(name):
    """As on mps, where the default is the CPU. Here the words are on the CPU, and it is not."""
    extractor = SpanExtractor.by_name(name)(4)
    spans, mask = torch.tensor([[[0, 2]], [[1, 1]]]), torch.ones(2, 3).bool()
    inputs = torch.randn(2, 3, 4), spans, mask, mask[:, :1]
    wanted = extractor(*inputs)
    with torch.device("meta"):
        with pytest.raises(RuntimeError):
            extractor(*inputs).tolist()
        found = extract(extractor, *inputs)
    assert_close(found, wanted)


@pytest.mark.parametrize(("gib", "pieces"), [(2, 4_096), (16, 16_384), (24, 24_576), (140, 65_536)])
def test_a_gpu_with_more_memory_predicts_on_more_at_once(gib, pieces, monkeypatch):
    properties = SimpleNamespace(total_memory=gib * 2**30)
    monkeypatch.setattr(torch.cuda, "get_device_properties", lambda device: properties)
    assert batch_pieces_for(CUDA) == pieces

import gzip

import numpy as np
import pytest
import torch
from torch.testing import assert_close
from transformers import AutoModel

from span_ner import Document, UserError
from span_ner.dataset_readers.fields import PassageField
from span_ner.dataset_readers.passage_reader import PassageReader
from span_ner.modules.embedders.int8_layers import Int8Layers, has_int8_instructions
from span_ner.modules.embedders.passage_embedders import FineTunedEmbedder, FrozenEmbedder
from span_ner.modules.embedders.vector_cache import VectorCache
from span_ner.modules.embedders.word_vector_embedder import load_vectors

TEXTS = ["The mayor of Lisbon, unquestionably, left.", "Kenya"]


def batch_of(encoder, run):
    builder = PassageReader(str(run), str(encoder)).builder
    passages = [passage for text in TEXTS for passage in builder.build(Document(text))]
    return PassageField(None).batch_tensors(passages)


@pytest.mark.parametrize("family", ["bert", "roberta", "xlm-roberta", "modernbert"])
def test_word_vectors_are_the_transformers_own(family, tiny_encoder, tmp_path):
    encoder = str(tiny_encoder(family))
    batch = batch_of(encoder, tmp_path)
    tuned = FineTunedEmbedder(str(tmp_path), encoder, "first_last", word_shapes=True).eval()
    frozen = FrozenEmbedder(str(tmp_path), encoder, cache=False).train()
    for row, passage in enumerate(batch["passages"]):
        pieces = passage.pieces
        output = AutoModel.from_pretrained(encoder)(
            torch.tensor([pieces.ids]), output_hidden_states=True
        )
        last = output.last_hidden_state[0]
        wanted = torch.cat([last[pieces.first], last[pieces.last]], dim=1)
        assert_close(tuned(batch)[row, : len(wanted)], wanted, atol=1e-4, rtol=1e-4)
        mixed = torch.stack(output.hidden_states[-2:]).mean(dim=0)[0, pieces.first]
        assert_close(frozen(batch)[row, : len(mixed)], mixed, atol=1e-4, rtol=1e-4)


def test_the_mix_and_its_gradients_are_the_same_in_training(tiny_encoder, tmp_path):
    encoder = str(tiny_encoder())
    batch, embedder = batch_of(encoder, tmp_path), FrozenEmbedder(str(tmp_path), encoder)
    weights = [torch.nn.init.normal_(each) for each in embedder.mix.parameters()]
    outputs = [embedder.train(mode)(batch)[batch["word_mask"]] for mode in (True, False)]
    assert_close(*outputs)
    slopes = torch.randn_like(outputs[0])
    gradients = (torch.autograd.grad(output, weights, slopes) for output in outputs)
    assert_close(*gradients, atol=1e-3, rtol=1e-3)


def test_name_dropout_masks_capitalised_words_in_training_alone(tiny_encoder, tmp_path):
    encoder = str(tiny_encoder())
    batch = batch_of(encoder, tmp_path)
    embedder = FineTunedEmbedder(str(tmp_path), encoder, name_dropout=0.5)
    seen = []
    table = embedder.transformer.get_input_embeddings()
    table.register_forward_hook(lambda _, inputs, output: seen.append(inputs[0][0]))
    embedder.eval()(batch)
    assert torch.equal(seen.pop(), batch["piece_ids"][0])

    torch.manual_seed(0)
    for _ in range(30):
        embedder.train()(batch)
    masked = torch.stack(seen) == embedder.mask_id  # (steps, pieces)
    passage = batch["passages"][0]
    shares = dict(zip(passage.words, masked.float().mean(dim=0)[passage.pieces.first], strict=True))
    assert {word for word, share in shares.items() if share} == {"The", "Lisbon"}
    assert 0.2 < shares["Lisbon"] < 0.8
    with pytest.raises(UserError, match="name_dropout is 15; choose from 0 to below 1"):
        FineTunedEmbedder(str(tmp_path), encoder, name_dropout=15)


def test_a_frozen_encoder_reads_each_passage_once_across_runs(tiny_encoder, tmp_path, monkeypatch):
    monkeypatch.setenv("SPAN_NER_CACHE", str(tmp_path / "cache"))
    encoder = str(tiny_encoder())
    batch = batch_of(encoder, tmp_path)
    calls, outputs = [], []
    for _ in range(2):
        embedder = FrozenEmbedder(str(tmp_path), encoder)
        embedder.transformer.register_forward_hook(lambda *_: calls.append(1))
        outputs += [embedder(batch)[batch["word_mask"]] for _ in range(2)]
    assert len(calls) == 1 and all(torch.equal(outputs[0], output) for output in outputs)
    exact = FrozenEmbedder(str(tmp_path), encoder, cache=False)(batch)[batch["word_mask"]]
    assert_close(outputs[0], exact, atol=5e-3, rtol=5e-3)

    (file,) = (tmp_path / "cache").rglob("*.f16")
    file.write_bytes(bytes(reversed(file.read_bytes())))
    assert torch.equal(
        FrozenEmbedder(str(tmp_path), encoder)(batch)[batch["word_mask"]], outputs[0]
    )


def test_other_weights_get_another_cache(tiny_encoder, tmp_path):
    embedder = FrozenEmbedder(str(tmp_path), str(tiny_encoder()))
    before = embedder._fingerprint()
    next(embedder.transformer.parameters())[0, 0] += 1
    assert embedder._fingerprint() != before


def test_damage_to_the_cache_is_a_miss_and_never_a_wrong_value(tmp_path):
    arrays = {bytes([n]) * 16: np.arange(n, n + 6, dtype="f2") for n in range(3)}
    for key, array in arrays.items():
        VectorCache(tmp_path / "whole").put(key, array)
    whole = (tmp_path / "whole").read_bytes()
    for place in range(0, len(whole), 3):
        flipped = whole[:place] + bytes([whole[place] ^ 255]) + whole[place + 1 :]
        for content in (whole[:place], flipped):
            (tmp_path / "cache").write_bytes(content)
            reader, writer = VectorCache(tmp_path / "cache"), VectorCache(tmp_path / "cache")
            for key, array in [*arrays.items()] * 2:
                if reader.get(key) is None:
                    writer.put(key, array)
            assert all(np.array_equal(reader.get(key), array) for key, array in arrays.items())


@pytest.mark.parametrize(
    "content",
    [
        b"2 2\nthe 3 4 \nno\xc2\xa0break 0 2\n",
        gzip.compress(b"2 2\nthe 3 4\nno\xc2\xa0break 0 2\n", mtime=0),
        b"\xef\xbb\xbfthe 3 4\r\n\r\nno\xc2\xa0break\t0\t2",
    ],
)
def test_vectors_are_read_as_people_have_them(content, tmp_path):
    (tmp_path / "words.vec").write_bytes(content)
    vectors = load_vectors(str(tmp_path / "words.vec"), None, str(tmp_path))
    assert vectors.rows == {"the": 1, "no\xa0break": 2}
    np.testing.assert_allclose(vectors.table, [[0, 0], [0.6, 0.8], [0, 1]], atol=1e-3)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"a 1 2\nb 1\n", "line 2"),
        (b"", "no word vectors"),
        (gzip.compress(b"a 1", mtime=0)[:-6], "damaged"),
    ],
)
def test_bad_vectors_are_explained(content, message, tmp_path):
    (tmp_path / "words.vec").write_bytes(content)
    with pytest.raises(UserError, match=message):
        load_vectors(str(tmp_path / "words.vec"), None, str(tmp_path))


needs_int8 = pytest.mark.skipif(not has_int8_instructions(), reason="no AVX2 instructions")


@needs_int8
@pytest.mark.parametrize("bias", [True, False])
def test_an_int8_layer_multiplies_rows_that_are_each_rounded_alone(bias, monkeypatch):
    def rounded(matrix, steps):
        return (matrix / steps.clamp(min=1e-30).unsqueeze(-1)).round() * steps.unsqueeze(-1)

    monkeypatch.setattr("span_ner.modules.embedders.int8_layers._BLOCK", 256)
    torch.manual_seed(0)
    layer = torch.nn.Linear(64, 9, bias).requires_grad_(False)
    layer.weight[0] = 0.1  # with the next line, the sum that overflows without VNNI
    inputs = torch.randn(3, 5, 64) * torch.tensor([0, 1, 100])[:, None, None]
    inputs[1, 0], inputs[1, 1] = 1, -inputs[1, 1].abs()
    exact = layer(inputs)
    with Int8Layers(layer).active():
        outputs = layer(inputs)
    ranges = inputs.amax(dim=-1).clamp(min=0) - inputs.amin(dim=-1).clamp(max=0)
    weight = rounded(layer.weight, layer.weight.abs().amax(dim=-1) / 64)
    wanted = torch.nn.functional.linear(rounded(inputs, ranges / 253), weight, layer.bias)
    assert_close(outputs, wanted, atol=1e-3, rtol=1e-4)
    assert not torch.equal(outputs, exact) and torch.equal(layer(inputs), exact)


@pytest.mark.parametrize("has_int8", [pytest.param(True, marks=needs_int8), False])
def test_int8_vectors_are_close_and_cached_apart(has_int8, tiny_encoder, tmp_path, monkeypatch):
    monkeypatch.setenv("SPAN_NER_CACHE", str(tmp_path / "cache"))
    monkeypatch.setattr(
        "span_ner.modules.embedders.int8_layers.has_int8_instructions", lambda: has_int8
    )
    encoder = str(tiny_encoder())
    batch = batch_of(encoder, tmp_path)

    def vectors(**settings):
        return FrozenEmbedder(str(tmp_path), encoder, **settings)(batch)[batch["word_mask"]]

    rough, exact = vectors(cpu_int8=True), vectors()
    assert_close(rough, exact, atol=0.05, rtol=0.05)
    assert torch.equal(rough, exact) != has_int8
    assert torch.equal(vectors(cpu_int8=True, cache=False), vectors(cache=False))

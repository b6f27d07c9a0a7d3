import subprocess
import sys
import tarfile
from pathlib import Path

import pytest
import torch
from allennlp.common import file_utils, util
from allennlp.data import Vocabulary
from allennlp.data.fields import TextField
from allennlp.data.token_indexers import SpacyTokenIndexer
from allennlp.data.tokenizers import SpacyTokenizer
from allennlp.data.tokenizers.sentence_splitter import SpacySentenceSplitter
from allennlp.fairness import ClassificationNormalBiasDirection
from allennlp.fairness.fairness_metrics import wasserstein_distance
from allennlp.modules.token_embedders import Embedding
from allennlp.modules.transformer.activation_layer import ActivationLayer
from allennlp.training.callbacks import TensorBoardCallback
from allennlp.training.metrics import Auc, SpearmanCorrelation
from allennlp_models.common.ontonotes import Ontonotes

SLOW_MODULES = {"boto3", "h5py", "nltk", "scipy", "sklearn", "spacy", "tensorboardX"}

START_UP = """
import sys
from allennlp.common.util import import_module_and_submodules
import_module_and_submodules("allennlp", exclude={"allennlp.tools"})
import_module_and_submodules("allennlp_models")
from allennlp.common.file_utils import cached_path
cached_path(sys.executable)
print(*sys.modules)
from allennlp.common.plugins import import_plugins
import_plugins()
print(*sys.modules)
"""


def test_start_up_skips_slow_libraries_and_loads_span_ner_from_any_folder(tmp_path):
    output = subprocess.check_output([sys.executable, "-c", START_UP], cwd=tmp_path, text=True)
    without_plugins, with_plugins = (set(line.split()) for line in output.splitlines())
    assert not without_plugins & {*SLOW_MODULES, "transformers.modeling_utils", "span_ner.plugin"}
    assert "span_ner.plugin" in with_plugins


def test_spacy_still_works():
    tokenizer = SpacyTokenizer("blank:en", split_on_spaces=True, keep_spacy_tokens=True)
    tokens = tokenizer.tokenize("Ana left.")
    assert len(TextField(tokens)) == 2
    assert util.sanitize(tokens) == ["Ana", "left."]
    assert len(SpacyTokenIndexer().tokens_to_indices(tokens, Vocabulary())["tokens"]) == 2
    util.LOADED_SPACY_MODELS.clear()
    splitter = SpacySentenceSplitter("blank:en", rule_based=True)
    assert splitter.split_sentences("Ana left. Lima slept.") == ["Ana left.", "Lima slept."]


def test_scikit_learn_and_scipy_still_work():
    scores, labels = torch.tensor([0.1, 0.9]), torch.tensor([0, 1])
    for metric in (Auc(), SpearmanCorrelation()):
        metric(scores, labels)
        assert metric.get_metric() == pytest.approx(1.0)
    assert wasserstein_distance([0], [2]) == 2
    direction = ClassificationNormalBiasDirection()(torch.eye(2), -torch.eye(2))
    assert direction.abs().tolist() == pytest.approx([0.5**0.5] * 2)


def test_nltk_still_parses_ontonotes(tmp_path):
    path = tmp_path / "one.gold_conll"
    path.write_text("doc 0 0 Ana NNP (TOP(NP*)) - - - - (PERSON) -\n\n#end document\n")
    (sentence,) = Ontonotes().sentence_iterator(str(path))
    assert sentence.parse_tree.leaves() == ["Ana"]


def test_h5py_still_reads_vectors(tmp_path):
    import h5py

    vocabulary = Vocabulary()
    with h5py.File(tmp_path / "vectors.h5", "w") as vectors:
        vectors["embedding"] = [[1.0], [2.0]]
    embedding = Embedding(1, vocab=vocabulary, pretrained_file=str(tmp_path / "vectors.h5"))
    assert embedding.weight.tolist() == [[1.0], [2.0]]


def test_tensorboard_still_writes(tmp_path):
    callback = TensorBoardCallback(str(tmp_path))
    callback.close()
    assert list(tmp_path.glob("log/train/events.*"))


def test_cached_path_still_unpacks_and_caches(tmp_path):
    (tmp_path / "a.txt").write_text("content")
    with tarfile.open(tmp_path / "a.tar.gz", "w:gz") as archive:
        archive.add(tmp_path / "a.txt", "a.txt")
    cache = str(tmp_path / "cache")
    member = file_utils.cached_path(f"{tmp_path}/a.tar.gz!a.txt", cache, extract_archive=True)
    assert Path(member).read_text() == "content"
    with file_utils.LocalCacheResource("sum", "1", cache) as resource, resource.writer() as stream:
        stream.write("42")
    assert file_utils.remove_cache_entries(["sum"], cache) == 2
    with pytest.raises(FileNotFoundError):
        file_utils.cached_path(tmp_path / "absent.txt", cache)


def test_transformer_activations_still_work():
    assert ActivationLayer(2, 2, "relu").act_fn(torch.tensor([-1.0, 1.0])).tolist() == [0.0, 1.0]


def test_plugins_are_searched_for_once(monkeypatch):
    from allennlp.common.plugins import import_plugins

    import_plugins()
    searched = []
    monkeypatch.setattr("pkgutil.iter_modules", lambda path: searched.append(path) or [])
    import_plugins()
    assert not searched

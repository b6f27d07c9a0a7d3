import json
import operator
import subprocess
import sys

import onnxruntime
import pytest

import span_ner
from span_ner import UserError
from span_ner.commands.main import main
from span_ner.processing.decoders import GreedyDecoder
from span_ner.runtime import backend
from span_ner.runtime.sessions import CPU, CUDA, choose_provider
from tests.paths import ROOT, TINY_CORPUS

NESTED = "The Bank of China opened. Its staff left for Lisbon."


@pytest.mark.parametrize("name", ["biaffine", "two_stage"])
def test_threshold_and_flat_work_as_in_the_archive(trained, exported, name):
    archive, export = span_ner.load(trained(name)), span_ner.load(exported(name))
    texts = [NESTED, "", "It rained all day.", "A pilot met the mayor of Kenya at the Bank."]
    counts = set()
    for options in ({}, {"flat": True}, {"threshold": 0}, {"threshold": 0.3}, {"threshold": 0.999}):
        wanted, found = (
            [[e.key for e in d.entities] for d in tagger.pipe(texts, **options)]
            for tagger in (archive, export)
        )
        assert found == wanted
        counts.add(sum(map(len, found)))
    assert len(counts) > 1


def test_evaluate_takes_an_export(exported, capsys):
    folder = exported()
    capsys.readouterr()
    assert main(["evaluate", str(folder), str(TINY_CORPUS), "--json"]) == 0
    assert json.loads(capsys.readouterr().out)["f1"] == 1


def test_predict_imports_no_torch(exported):
    script = (
        "import sys; sys.modules.update(torch=None, allennlp=None, transformers=None, onnx=None); "
        "from span_ner.commands.main import main; sys.exit(main())"
    )
    command = [sys.executable, "-c", script, "predict", str(exported("biaffine", "--int8")), "-"]
    result = subprocess.run(command, input=NESTED, capture_output=True, text=True, cwd=ROOT)
    assert (result.returncode, result.stderr) == (0, "")
    assert json.loads(result.stdout)["entities"][0]["text"] == "The Bank of China"


@pytest.mark.parametrize(("shared_width", "split"), [(768, (3, 1)), (32, (1, 3))])
def test_omp_num_threads_bounds_the_threads(exported, monkeypatch, shared_width, split):
    folder = exported()
    monkeypatch.setenv("OMP_NUM_THREADS", "3")
    monkeypatch.setattr(backend, "MIN_SHARED_WIDTH", shared_width)
    tagger = span_ner.load(folder)
    per_run = tagger.backend.encoder.session.get_session_options().intra_op_num_threads
    assert (tagger.backend.workers, per_run) == split
    assert tagger.tag(NESTED).entities[0].text == "The Bank of China"


def test_reading_ahead_keeps_order_laziness_and_the_documents_before_an_error(
    exported, monkeypatch
):
    folder = exported("biaffine", "--int8")
    texts = [f"{NESTED} " * (n % 4) + f"Day {n}." for n in range(40)]
    outputs = []
    for threads in (1, 3):
        monkeypatch.setenv("OMP_NUM_THREADS", str(threads))
        tagger = span_ner.load(folder)
        assert tagger.backend.reads_ahead == (threads > 1)
        tagger.backend.batch_pieces = 100  # many pools
        source = iter([*texts, 5])
        stream = tagger.pipe(source)
        documents = [next(stream)]
        assert operator.length_hint(source) > 25
        with pytest.raises(UserError, match="not int"):
            for document in stream:
                documents.append(document)
        assert [document.text for document in documents] == texts
        outputs.append(documents)
    assert outputs[0] == outputs[1] and outputs[0][1].entities


@pytest.mark.parametrize(
    ("device", "message"), [(0, "onnxruntime-gpu"), ("mps", "on mps"), ("tpu", "no device 'tpu'")]
)
def test_a_device_that_is_not_there(exported, monkeypatch, device, message):
    monkeypatch.setattr(onnxruntime, "get_available_providers", lambda: [CPU])
    with pytest.raises(UserError, match=message):
        span_ner.load(exported(), device=device)


def test_the_device_picks_the_provider(monkeypatch):
    monkeypatch.setattr(onnxruntime, "get_available_providers", lambda: [CUDA, CPU])
    assert choose_provider("cuda:1", int8=False)[1]["device_id"] == 1
    assert choose_provider(-1, int8=False)[0] == choose_provider("auto", int8=True)[0] == CPU
    with pytest.raises(UserError, match="without --int8"):
        choose_provider(0, int8=True)


@pytest.mark.parametrize("machine", ["a GPU", "no driver", "no CUDA libraries"])
def test_auto_takes_a_gpu_only_if_one_starts(machine, exported, monkeypatch):
    """onnxruntime-gpu lists CUDA on all three."""
    folder, real = exported(), onnxruntime.InferenceSession

    def session(path, options, providers, **settings):
        if CUDA in str(providers) and machine == "no driver":
            raise RuntimeError("CUDA failure 35: CUDA driver version is insufficient")
        started = real(path, options, [CPU], **settings)
        if machine == "a GPU":
            started.get_providers = lambda: [CUDA, CPU]
        return started

    monkeypatch.setattr(onnxruntime, "get_available_providers", lambda: [CUDA, CPU])
    monkeypatch.setattr(onnxruntime, "InferenceSession", session)
    assert choose_provider("auto", int8=False)[0] == (CUDA if machine == "a GPU" else CPU)
    if machine != "a GPU":
        assert span_ner.load(folder, device="auto").labels
        with pytest.raises(UserError, match="Use the CPU"):
            span_ner.load(folder, device=0)


def test_overrides_are_refused(exported):
    with pytest.raises(UserError, match="config and weights are fixed"):
        span_ner.load(exported(), overrides={"model.clash": "flat"})


def test_a_missing_extra_is_named(exported, monkeypatch):
    folder = exported()
    monkeypatch.setitem(sys.modules, "onnxruntime", None)
    with pytest.raises(UserError, match=r"pip install '\.\[onnx\]'"):
        span_ner.load(folder)


@pytest.mark.parametrize("name", ["biaffine", "two_stage"])
@pytest.mark.parametrize("kind", ["archive", "export"])
def test_each_label_passes_its_own_threshold(trained, exported, name, kind):
    tagger = span_ner.load(trained(name) if kind == "archive" else exported(name))
    tagger.backend.decoder = GreedyDecoder("none")
    texts = [NESTED, "A mayor of Kenya left the University of China for the Bank."]

    def found(threshold, labels=tagger.labels):
        documents = enumerate(tagger.pipe(texts, threshold))
        return {(i, e) for i, document in documents for e in document.entities if e.label in labels}

    assert found({"ORG": 0, "GPE": 1}) == found(0, ["ORG"]) | found(1, ["GPE"]) | found(
        None, ["PER"]
    )
    assert found("PER=0,0.6") == found(0, ["PER"]) | found(0.6, ["ORG", "GPE"])
    assert found(None, ["PER"]) and found(None) != found({"ORG": 0, "GPE": 1}) != found(0)
    with pytest.raises(UserError, match="'LOC', which the model does not have"):
        found({"LOC": 0.5})

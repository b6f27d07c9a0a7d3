import json
import socket

import pytest
import torch
from allennlp.common.checks import ConfigurationError
from allennlp.models import SimpleTagger, load_archive

# A plugin that notes, as a worker ends, whether span_ner was loaded and its group is still open.
WITNESS = """
import atexit, os, pathlib, sys, torch

@atexit.register
def note():
    seen = f"{'span_ner.plugin' in sys.modules} {torch.distributed.is_initialized()}"
    pathlib.Path(__file__).with_name(f"{os.getpid()}.seen").write_text(seen)
"""


def assert_same_weights(run, other, tolerance):
    weights, expected = (torch.load(folder / "best.th") for folder in (run, other))
    torch.testing.assert_close(weights, expected, atol=tolerance, rtol=0)


@pytest.mark.parametrize(
    "clipping", [{"grad_norm": 0.05}, {"grad_norm": True}, {"grad_clipping": 0.01}]
)
def test_sparse_gradients_are_clipped_as_dense_ones_are(config, train, clipping):
    config["trainer"].update(clipping)
    dense = train("dense")
    config["model"]["text_field_embedder"]["token_embedders"]["tokens"]["sparse"] = True
    assert_same_weights(train("sparse"), dense, tolerance=1e-6)


@pytest.mark.filterwarnings("error::FutureWarning")
@pytest.mark.parametrize(("name", "dtype"), [("bf16", torch.bfloat16), ("fp16", torch.float16)])
def test_mixed_precision_follows_full_precision(config, train, monkeypatch, name, dtype):
    config["trainer"].update(num_gradient_accumulation_steps=2, grad_norm=100.0)
    full = train("full")
    dtypes = set()
    forward = SimpleTagger.forward

    def recording_forward(*args, **kwargs):
        output = forward(*args, **kwargs)
        dtypes.add(output["logits"].dtype)
        return output

    monkeypatch.setattr(SimpleTagger, "forward", recording_forward)
    config["trainer"].update(use_amp=True, amp_dtype=name)
    assert_same_weights(train("mixed"), full, tolerance=0.01)
    assert dtypes == {dtype}


@pytest.mark.parametrize(("name", "message"), [("fp8", "Choose 'bf16'"), (None, "needs a GPU")])
def test_unusable_precision_is_refused(config, train, name, message):
    config["trainer"].update(use_amp=True, amp_dtype=name)
    with pytest.raises(ConfigurationError, match=message):
        train()


def test_two_processes_train_as_one_does(config, train, monkeypatch, tmp_path):
    config["trainer"]["grad_norm"] = 0.5
    config["data_loader"]["batch_size"] = 4
    single = train("single")

    monkeypatch.chdir(tmp_path)
    (tmp_path / ".allennlp_plugins").write_text("witness")
    (tmp_path / "witness.py").write_text(WITNESS)
    loopback = next(name for _, name in socket.if_nameindex() if name.startswith("lo"))
    monkeypatch.setenv("GLOO_SOCKET_IFNAME", loopback)
    config["data_loader"]["batch_size"] = 2
    config["distributed"] = {"cuda_devices": [-1, -1]}
    distributed = train("distributed")

    assert [path.read_text() for path in tmp_path.glob("*.seen")] == ["True False"] * 2
    assert json.loads((distributed / "metrics.json").read_text())["epoch"] == 2
    assert_same_weights(distributed, single, tolerance=1e-5)
    assert isinstance(load_archive(distributed / "model.tar.gz").model, SimpleTagger)

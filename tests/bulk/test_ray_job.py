import importlib.util
import ipaddress
import subprocess
import sys
from pathlib import Path

import pytest

from span_ner.bulk.ray_cluster import connected
from span_ner.commands.main import main
from tests.bulk_fixtures import workplace  # noqa: F401
from tests.paths import ROOT

pytestmark = pytest.mark.skipif(not importlib.util.find_spec("ray"), reason="needs the ray extra")


@pytest.fixture(scope="module")
def address(tmp_path_factory):
    """The Ray that `--ray` starts, shared by these tests because it is slow to start."""
    with pytest.MonkeyPatch.context() as patch:
        patch.delenv("RAY_ADDRESS", raising=False)
        patch.setenv("HOME", str(tmp_path_factory.mktemp("home")))  # Ray writes ~/.ray
        with connected(None, local_cpus=2):
            import ray

            yield ray.get_runtime_context().gcs_address


def arguments(model, output):
    return ["tag", str(model), "corpus.jsonl", "--chunk-characters", "200", "--output-file", output]


@pytest.mark.usefixtures("workplace")
def test_gives_the_records_of_one_process_though_a_worker_is_killed(address, trained):
    assert main(arguments(trained(), "one.jsonl")) == 1
    assert main([*arguments(trained(), "ray.jsonl"), "--ray", "--include-package", "killer"]) == 1
    assert Path("killed").exists()
    assert Path("ray.jsonl").read_bytes() == Path("one.jsonl").read_bytes()
    assert Path("ray.jsonl.errors").read_bytes() == Path("one.jsonl.errors").read_bytes()


@pytest.mark.usefixtures("workplace")
def test_redacts_as_one_process_does(address, trained):
    Path("staff").write_text("rained\n")
    flags = ["--to", "redacted", "--terms", "PER=staff", "--placeholders", "numbered"]
    assert main([*arguments(trained(), "one.jsonl"), *flags]) == 1
    assert main([*arguments(trained(), "ray.jsonl"), *flags, "--ray"]) == 1
    assert Path("ray.jsonl").read_text() == Path("one.jsonl").read_text()
    assert Path("ray.jsonl.errors").read_text() == Path("one.jsonl.errors").read_text()
    assert "_1]" in Path("ray.jsonl").read_text()


def test_its_processes_use_loopback_alone_and_none_is_the_api_server(address):
    import psutil  # comes with Ray

    hosts, commands = set(), []
    for process in psutil.Process().children(recursive=True):
        try:
            commands.append(" ".join(process.cmdline()))
            ends = [end for c in process.net_connections() for end in (c.laddr, c.raddr) if end]
        except psutil.NoSuchProcess:
            continue
        hosts |= {end.ip.removeprefix("::ffff:") for end in ends}
    assert hosts and all(ipaddress.ip_address(host).is_loopback for host in hosts)
    assert any("gcs_server" in command for command in commands)
    assert not any("dashboard.py" in command for command in commands)


@pytest.mark.usefixtures("workplace")
def test_joins_a_named_cluster_and_passes_on_a_workers_complaint(address):
    Path("model.tar.gz").write_text("not a model")
    command = [sys.executable, "-m", "span_ner", *arguments("model.tar.gz", "out.jsonl")]
    command += ["--ray-address", address, "--ray-workers", "1"]
    result = subprocess.run(command, capture_output=True, text=True)
    assert (result.returncode, result.stdout) == (1, "")
    assert "error: model.tar.gz" in result.stderr and "Traceback" not in result.stderr

    import ray

    assert len(ray._private.state.jobs()) == 2  # this process, and that one


def test_auto_gives_workers_a_gpu_only_if_the_model_can_use_one(monkeypatch):
    import onnxruntime

    from span_ner.bulk.ray_job import worker_device

    stored = ROOT / "fixtures" / "stored"
    archive, fp32 = stored / "version_1" / "biaffine.tar.gz", stored / "version_1" / "exported"
    int8 = stored / "version_1_0da840c" / "exported_int8"
    assert worker_device(archive, "auto", gpus=2) == ("auto", True)
    assert worker_device(archive, 1, gpus=2) == ("0", True)
    assert worker_device(archive, "auto", gpus=0) == ("auto", False)
    assert worker_device(archive, -1, gpus=2) == ("cpu", False)
    monkeypatch.setattr(onnxruntime, "get_available_providers", lambda: ["CPUExecutionProvider"])
    assert worker_device(fp32, "auto", gpus=2) == ("auto", False)
    monkeypatch.setattr(onnxruntime, "get_available_providers", lambda: ["CUDAExecutionProvider"])
    assert worker_device(fp32, "auto", gpus=2) == ("auto", True)
    assert worker_device(int8, "auto", gpus=2) == ("auto", False)

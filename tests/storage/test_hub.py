import hashlib
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import httpx
import pytest
from huggingface_hub import constants

import span_ner
from span_ner import UserError
from span_ner.commands.main import main
from tests.paths import CONFIGS

TEXT = "A pilot flew to Kenya."
COMMIT = "a" * 40
ERROR_CODES = {"/gated/": "GatedRepo", "/v9/": "RevisionNotFound", "/absent/": "RepoNotFound"}


@pytest.fixture
def served(trained):
    """A path on the server -> its file."""
    paths = ("/model.tar.gz", "/someone/ner/resolve/main/model.tar.gz")
    return dict.fromkeys(paths, trained() / "model.tar.gz")


@pytest.fixture
def server(served, tmp_path, monkeypatch):
    """Serves files on loopback, plainly and as the Hub does."""
    downloads, requests = [], []

    class Handler(BaseHTTPRequestHandler):
        def do_HEAD(self):
            requests.append(self.path)
            found = served.get(self.path.replace(COMMIT, "main"))
            content = found.read_bytes() if found else b""
            self.send_response(200 if found else 404)
            self.send_header("Content-Length", str(len(content)))
            self.send_header("X-Repo-Commit", COMMIT)
            self.send_header("ETag", hashlib.sha256(content).hexdigest())
            if not found and "/mirrored/" not in self.path:
                codes = [code for part, code in ERROR_CODES.items() if part in self.path]
                self.send_header("X-Error-Code", codes[0] if codes else "EntryNotFound")
            self.end_headers()
            return content

        def do_CONNECT(self):  # as a proxy that lets nothing through
            self.send_error(403)

        def do_GET(self):
            if content := self.do_HEAD():
                downloads.append(self.path)
                self.wfile.write(content)

        def log_message(self, *arguments):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as httpd:
        threading.Thread(target=httpd.serve_forever, args=(0.01,)).start()
        address = f"http://127.0.0.1:{httpd.server_port}"
        template = constants.HUGGINGFACE_CO_URL_TEMPLATE.replace(constants.ENDPOINT, address)
        monkeypatch.setattr(constants, "HUGGINGFACE_CO_URL_TEMPLATE", template)
        monkeypatch.setattr(constants, "ENDPOINT", address)
        monkeypatch.setattr(constants, "HF_HUB_OFFLINE", False)
        monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path / "hub"))
        monkeypatch.setenv("SPAN_NER_CACHE", str(tmp_path / "cache"))
        monkeypatch.chdir(tmp_path)
        yield address, downloads, requests
        httpd.shutdown()


@pytest.mark.parametrize("model", ["{}/model.tar.gz", "someone/ner", "hf://someone/ner@main"])
def test_a_model_is_fetched_once(server, trained, model):
    address, downloads, _ = server
    wanted = span_ner.load(trained()).tag(TEXT)
    for _ in range(2):
        assert span_ner.load(model.format(address)).tag(TEXT) == wanted
    assert len(downloads) == 1


@pytest.mark.parametrize(
    ("model", "message"),
    [
        ("{}/absent.tar.gz", "404"),
        ("someone/absent", "no such repository. If it is private, set HF_TOKEN"),
        ("someone/gated", "it is gated. Accept its terms"),
        ("someone/ner@v9", "someone/ner@v9 .* no such revision"),
        ("someone/other", "not a span_ner model"),
        ("runs/mistyped", "does not exist. There is no folder runs"),
    ],
)
def test_a_model_that_is_not_there_is_explained(server, model, message):
    with pytest.raises(UserError, match=message):
        span_ner.load(model.format(server[0]))


def test_a_refusing_proxy_is_named_and_the_cache_still_serves(server, monkeypatch):
    span_ner.load("someone/ner")
    secure = server[0].replace("http:", "https:")
    template = constants.HUGGINGFACE_CO_URL_TEMPLATE.replace(server[0], secure)
    monkeypatch.setattr(constants, "HUGGINGFACE_CO_URL_TEMPLATE", template)
    with httpx.Client(proxy=server[0], trust_env=False) as client:
        monkeypatch.setattr("huggingface_hub.utils._http._GLOBAL_CLIENT", client)
        assert span_ner.load("someone/ner").labels
        with pytest.raises(UserError, match=r"the proxy refused \(403.*HTTPS_PROXY"):
            span_ner.load("someone/absent")


@pytest.mark.parametrize("model", ["someone/tags", "mirrored/tags"])
def test_of_a_classifier_only_what_it_needs_is_fetched(
    server, served, classifier, tiny_encoder, monkeypatch, model
):
    for name, folder in ((model, classifier()), ("someone/encoder", tiny_encoder())):
        served |= {f"/{name}/resolve/main/{file.name}": file for file in folder.iterdir()}
    for name in ("pytorch_model.bin", "vocab.txt", "modeling.py"):
        served[f"/{model}/resolve/main/{name}"] = classifier() / "config.json"
    wanted = span_ner.load(classifier()).tag(TEXT)
    with pytest.raises(UserError, match="someone/encoder is a BertModel, not a token classifier"):
        span_ner.load("someone/encoder")
    for offline in (False, False, True):
        monkeypatch.setattr(constants, "HF_HUB_OFFLINE", offline)
        assert span_ner.load(model).tag(TEXT) == wanted
    needed = ["config.json", "tokenizer.json", "tokenizer_config.json", "model.safetensors"]
    assert [path.rpartition("/")[2] for path in server[1]] == ["config.json", *needed]


def train(tiny_flags, setting):
    return main(["train", str(CONFIGS / "cpu/custom.jsonnet"), *tiny_flags, f"--set={setting}"])


@pytest.mark.parametrize("field", ["teacher", "continue_from", "encoder"])
@pytest.mark.parametrize("name", ["models/patient-ner", "patient-ner"])
def test_a_mistyped_path_is_never_requested(server, tiny_flags, field, name, capsys):
    assert train(tiny_flags, f"{field}={name}") == main(["predict", name, "-"]) == 1
    assert capsys.readouterr().err.count(f"{name} does not exist") == 2
    assert server[2] == []


@pytest.mark.parametrize("name", ["someone/gated", "hf://someone/gated"])
def test_a_gated_encoder_is_explained(server, tiny_flags, name, capsys):
    assert train(tiny_flags, f"encoder={name}") == 1
    assert "it is gated. Accept its terms" in capsys.readouterr().err

"""MODEL -> a path on this machine. A URL or a Hugging Face name is fetched once, into the cache."""

import errno
import hashlib
import re
from contextlib import suppress
from http import HTTPStatus
from pathlib import Path

from span_ner.common.distribution import require_full_install
from span_ner.common.files import cache_folder
from span_ner.errors import UserError
from span_ner.storage import classifiers
from span_ner.storage.hub_names import HubName, hub_name

ARCHIVE = "model.tar.gz"


def find_model(model: str | Path) -> Path:
    """A path that exists wins. `owner/name`, or `hf://owner/name@revision`, is on the Hub."""
    path = Path(model).expanduser()
    if isinstance(model, str) and model.startswith(("http://", "https://")):
        return _download(model)
    if path.exists():
        return path
    if not isinstance(model, str):
        raise UserError(f"The model {model} does not exist. Check the path.")
    return _from_hub(hub_name(model))


def hub_failure(error: BaseException | None) -> str | None:
    """Why the Hub gave nothing, and what to do. transformers wraps the error that says so."""
    import httpx
    from huggingface_hub import errors

    # A gated repository's error is a kind of "not found", so it comes first.
    causes = {
        errors.GatedRepoError: "it is gated. Accept its terms on its page, and set HF_TOKEN.",
        errors.RevisionNotFoundError: "it has no such revision. Give a branch, tag or commit.",
        errors.RepositoryNotFoundError: "no such repository. If it is private, set HF_TOKEN.",
        errors.DisabledRepoError: "the repository has been disabled.",
        errors.OfflineModeIsEnabled: "it is not in the cache, and HF_HUB_OFFLINE is set.",
        httpx.ProxyError: "the proxy refused ({}). Check HTTPS_PROXY and NO_PROXY.",
        httpx.TransportError: "it cannot be reached ({}). Check the network.",
        errors.HfHubHTTPError: "it answered with an error ({}).",
    }
    while error is not None:
        for kind, cause in causes.items():
            if isinstance(error, kind) and not isinstance(error, errors.EntryNotFoundError):
                return cause.format(" ".join(str(error).split()[:30]))
        error = error.__cause__
    return None


def _download(url: str) -> Path:
    from span_ner.common.downloads import fetch

    path = cache_folder() / "models" / hashlib.sha256(url.encode()).hexdigest()[:32] / ARCHIVE
    if not path.is_file():
        fetch(url, path)
    return path


def _from_hub(model: HubName) -> Path:
    """The repository holds an archive, the files of an exported folder, or a token classifier."""
    import httpx
    from huggingface_hub import snapshot_download

    name, revision = model
    folder = cache_folder() / "models" / f"{name}@{revision or 'main'}".replace("/", "--")
    try:
        if archive := _hub_file(model, ARCHIVE):
            return archive
        if _hub_file(model, "export.json"):
            return Path(snapshot_download(name, revision=revision, local_dir=folder))
        if classifier := _classifier(model):
            return classifier
        raise UserError(
            f"{name} on Hugging Face is not a span_ner model, nor a token classifier: "
            f"it has no {ARCHIVE}, no export, and no config of transformers."
        )
    except UserError:
        raise
    except (OSError, ValueError, httpx.HTTPError) as error:
        if getattr(error, "errno", None) == errno.ENOSPC:
            raise
        # What was fetched before still serves. Behind a failing proxy, the library does not look.
        with suppress(ValueError, UserError):
            if cached := _hub_file(model, ARCHIVE, True) or _classifier(model, True):
                return cached
        if (folder / "export.json").is_file():
            return folder
        cause = hub_failure(error) or str(error).strip().partition("\n")[0]
        raise UserError(
            f"The model {name}{f'@{revision}' if revision else ''} does not exist here, "
            f"and Hugging Face did not give it: {cause}"
        ) from error


def _classifier(model: HubName, cached: bool = False) -> Path | None:
    """Fetches the config, and only if that is a token classifier's, a tokenizer and weights."""
    config = _hub_file(model, classifiers.CONFIG, cached)
    if config is None or not classifiers.is_transformers_model(folder := config.parent):
        return None
    classifiers.classifier_tags(folder)
    require_full_install(f"{model.repository} is not exported, and so")
    commit = model._replace(revision=folder.name)  # a branch may move between two files
    has_tokenizer = _hub_file(commit, classifiers.TOKENIZER, cached)
    for file in classifiers.TOKENIZER_SETTINGS + (
        () if has_tokenizer else classifiers.VOCABULARIES
    ):
        _hub_file(commit, file, cached)
    # The weights come last, so a folder that has them is whole.
    for file in classifiers.WEIGHTS:
        weights = _hub_file(commit, file, cached)
        if weights and all(_hub_file(commit, each, cached) for each in classifiers.shards(weights)):
            return folder
    raise UserError(f"{model.repository} on Hugging Face has no weights for torch.")


def _hub_file(model: HubName, file: str, cached: bool = False) -> Path | None:
    """None if the repository has no such file, or with `cached`, if it was never fetched."""
    from huggingface_hub import _CACHED_NO_EXIST, hf_hub_download, try_to_load_from_cache
    from huggingface_hub.errors import LocalEntryNotFoundError, RemoteEntryNotFoundError

    name, revision = model
    is_commit = re.fullmatch("[0-9a-f]{40}", revision or "")
    if is_commit and try_to_load_from_cache(name, file, revision=revision) is _CACHED_NO_EXIST:
        return None
    try:
        return Path(hf_hub_download(name, file, revision=revision, local_files_only=cached))
    except RemoteEntryNotFoundError:
        return None
    except LocalEntryNotFoundError as error:
        # A mirror may answer with a bare 404, which the library takes for a failure of the server.
        response = getattr(error.__cause__, "response", None)
        if cached or getattr(response, "status_code", None) == HTTPStatus.NOT_FOUND:
            return None
        raise

"""MODEL -> a path on this machine. A URL or a Hugging Face name is fetched once, into the cache."""

import errno
import hashlib
from contextlib import suppress
from pathlib import Path

from span_ner.common.files import cache_folder
from span_ner.errors import UserError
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
    """The repository holds an archive, or else the files of an exported folder."""
    import httpx
    from huggingface_hub import hf_hub_download, snapshot_download
    from huggingface_hub.errors import LocalEntryNotFoundError, RemoteEntryNotFoundError

    name, revision = model
    folder = cache_folder() / "models" / f"{name}@{revision or 'main'}".replace("/", "--")
    try:
        try:
            return Path(hf_hub_download(name, ARCHIVE, revision=revision))
        except RemoteEntryNotFoundError:
            hf_hub_download(name, "export.json", revision=revision)  # before fetching gigabytes
            return Path(snapshot_download(name, revision=revision, local_dir=folder))
    except RemoteEntryNotFoundError as error:
        raise UserError(
            f"{name} on Hugging Face is not a span_ner model: it has no {ARCHIVE} and no export."
        ) from error
    except (OSError, ValueError, httpx.HTTPError) as error:
        if getattr(error, "errno", None) == errno.ENOSPC:
            raise
        # What was fetched before still serves. Behind a failing proxy, the library does not look.
        with suppress(LocalEntryNotFoundError, ValueError):
            return Path(hf_hub_download(name, ARCHIVE, revision=revision, local_files_only=True))
        if (folder / "export.json").is_file():
            return folder
        cause = hub_failure(error) or str(error).strip().partition("\n")[0]
        raise UserError(
            f"The model {name}{f'@{revision}' if revision else ''} does not exist here, "
            f"and Hugging Face did not give it: {cause}"
        ) from error

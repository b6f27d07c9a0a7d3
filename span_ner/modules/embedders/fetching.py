"""Fetches a transformer's config and tokenizer, and mends or explains what is odd about them."""

import errno
import logging
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from span_ner.errors import UserError
from span_ner.storage.hub import hub_failure
from span_ner.storage.hub_names import encoder_source

logger = logging.getLogger(__name__)

MIN_PIECES = 10  # where it finds no file, transformers makes a tokenizer of the special pieces
MIN_CASED_SHARE = 0.05  # of the pieces; an uncased vocabulary has a few, such as "<S>"


class PythonTokenizerError(UserError):
    """The tokenizer is code, and has no `tokenizer.json` to stand in for it."""


def save_encoder_files(
    name: str, folder: Path, config: Any, tokenizer_options: dict[str, Any] | None = None
) -> None:
    """Write `config.json` and `tokenizer.json`."""
    tokenizer = _fetch_tokenizer(name, config, tokenizer_options or {})
    # Special pieces may be added past the model's last, and no text gives them.
    if tokenizer.vocab_size > getattr(config, "vocab_size", tokenizer.vocab_size) + MIN_PIECES:
        raise UserError(
            f"The tokenizer and the model of the encoder {name!r} do not belong together: one has "
            f"{tokenizer.vocab_size:,} pieces, and the other vectors for {config.vocab_size:,}."
        )
    tokenizer.backend_tokenizer.save(str(folder / "tokenizer.json"))
    config.to_json_file(folder / "config.json")


def fetch_config(name: str, accept_old_bert: bool = True, **options: Any) -> Any:
    """Configs from before 2020, such as BioBERT's, have no `model_type`, and are BERT's."""
    from transformers import AutoConfig, BertConfig, PreTrainedConfig

    with fetching(name) as source:
        values, _ = PreTrainedConfig.get_config_dict(source, **options)
        if not values:
            raise ValueError("it has no config.json.")
        if "model_type" in values:
            return AutoConfig.from_pretrained(source, **options | {"trust_remote_code": False})
        classes = values.get("architectures") or ["Bert"]
        if accept_old_bert and values.get("type_vocab_size") == 2 and classes[0].startswith("Bert"):
            logger.info(f"The config of {name} has no model_type. It is read as BERT's.")
            return BertConfig.from_dict(values)
    raise UserError(
        f"The config.json of the encoder {name!r} has no model_type. "
        'Add the family of the model to it, such as "model_type": "bert" or "roberta".'
    )


@contextmanager
def fetching(name: str) -> Iterator[str]:
    """Gives the folder or Hub name to load, keeps transformers quiet, and explains its failures."""
    from transformers.utils import logging

    verbosity = logging.get_verbosity()
    logging.set_verbosity_error()  # the unused pretraining heads are no news
    logging.disable_progress_bar()
    try:
        yield encoder_source(name)
    except Exception as error:  # tokenizers and safetensors raise no narrower class
        if isinstance(error, UserError) or getattr(error, "errno", None) == errno.ENOSPC:
            raise
        cause = hub_failure(error) or str(error).strip().partition("\n")[0]
        raise UserError(
            f"Cannot load the encoder {name!r}: {cause}\n"
            "Name a Hugging Face model or a folder, with --set encoder=NAME or SPAN_NER_ENCODER."
        ) from error
    finally:
        logging.set_verbosity(verbosity)


def _fetch_tokenizer(name: str, config: Any, options: dict[str, Any]) -> Any:
    from transformers import AutoTokenizer
    from transformers.models.auto.tokenization_auto import get_tokenizer_config

    options = options | {"config": config, "trust_remote_code": False}
    with fetching(name) as source:
        tokenizer = AutoTokenizer.from_pretrained(source, **options)
        if not hasattr(tokenizer, "backend_tokenizer"):
            raise PythonTokenizerError(
                f"The encoder {name!r} has a {type(tokenizer).__name__}, which is Python code and "
                "cannot be stored with a model. Choose an encoder that has a tokenizer.json."
            )
        pieces = set(tokenizer.get_vocab()) - set(tokenizer.get_added_vocab())
        if len(pieces) < MIN_PIECES:
            raise UserError(
                f"The encoder {name!r} has no tokenizer. Put its tokenizer.json, or its vocabulary "
                "files, beside its config.json: tokenizer.save_pretrained(FOLDER) writes them."
            )
        is_cased = sum(piece != piece.lower() for piece in pieces) > MIN_CASED_SHARE * len(pieces)
        # The default of `do_lower_case` ignores the vocabulary, and differs between releases.
        if getattr(tokenizer, "do_lower_case", None) != is_cased or "do_lower_case" in options:
            return tokenizer
        if "do_lower_case" not in get_tokenizer_config(source):
            case = "cased" if is_cased else "uncased"
            logger.info(f"{name} does not say if it is cased. By its vocabulary, it is {case}.")
            return AutoTokenizer.from_pretrained(source, **options, do_lower_case=not is_cased)
    if is_cased:
        logger.warning(
            f"The vocabulary of {name} has capitals, but its tokenizer_config.json asks for lower "
            "case. If the model is cased, set do_lower_case to false there."
        )
    return tokenizer

"""Edits that put off slow imports until they are needed. Every command pays for the rest."""

from upstream.patching import Add, Edit, Replace, add_import, insert_before

UTIL = "allennlp/common/util.py"
FILE_UTILS = "allennlp/common/file_utils.py"
CACHED_TRANSFORMERS = "allennlp/common/cached_transformers.py"
SPACY_TOKENIZER = "allennlp/data/tokenizers/spacy_tokenizer.py"
SPACY_INDEXER = "allennlp/data/token_indexers/spacy_indexer.py"
TEXT_FIELD = "allennlp/data/fields/text_field.py"
EVALB = "allennlp/training/metrics/evalb_bracketing_scorer.py"
ONTONOTES = "allennlp_models/common/ontonotes.py"
DEFERRED = "from allennlp.common.deferred import"


def _defer_module(path: str, statement: str, module: str, indent: str = "") -> Replace:
    """The last word of the import `statement` is the name that it binds."""
    name = statement.split()[-1]
    return Replace(
        path,
        f"\n{indent}{statement}\n",
        f'\n{indent}{DEFERRED} DeferredModule\n{indent}{name} = DeferredModule("{module}")\n',
    )


def _defer_callable(path: str, module: str, name: str) -> Replace:
    return Replace(
        path,
        f"from {module} import {name}\n",
        f'{DEFERRED} deferred_callable\n{name} = deferred_callable("{module}", "{name}")\n',
    )


EDITS = (
    Edit(
        "spaCy is imported when it is first used.",
        Add("allennlp/common/deferred.py"),
        Replace("allennlp/__init__.py", "transformers, spacy, torch, numpy", "torch, numpy"),
        _defer_module(UTIL, "import spacy", "spacy"),
        Replace(
            UTIL,
            "from spacy.cli.download import download as spacy_download\n"
            "from spacy.language import Language as SpacyModelType\n",
            f"{DEFERRED} deferred_callable, is_spacy_token\n"
            'spacy_download = deferred_callable("spacy.cli.download", "download")\n'
            'SpacyModelType = "spacy.language.Language"\n',
        ),
        Replace(
            UTIL,
            "isinstance(x, (spacy.tokens.Token, Token))",
            "isinstance(x, Token) or is_spacy_token(x)",
        ),
        _defer_module("allennlp/data/tokenizers/sentence_splitter.py", "import spacy", "spacy"),
        _defer_module(SPACY_TOKENIZER, "import spacy", "spacy"),
        _defer_callable(SPACY_TOKENIZER, "spacy.tokens", "Doc"),
        Replace(SPACY_TOKENIZER, "[spacy.tokens.Token]", '["spacy.tokens.Token"]', count=3),
        *(
            Replace(
                path, "from spacy.tokens import Token as SpacyToken", f"{DEFERRED} is_spacy_token"
            )
            for path in (SPACY_INDEXER, TEXT_FIELD)
        ),
        Replace(SPACY_INDEXER, "List[SpacyToken]", 'List["spacy.tokens.Token"]'),
        Replace(SPACY_INDEXER, "isinstance(x, SpacyToken)", "is_spacy_token(x)"),
        Replace(
            TEXT_FIELD,
            "isinstance(x, (Token, SpacyToken))",
            "isinstance(x, Token) or is_spacy_token(x)",
        ),
    ),
    Edit(
        "NLTK, scikit-learn, SciPy, h5py and tensorboardX are imported when they are first used.",
        Replace(EVALB, "from nltk import Tree\n", ""),
        Replace(EVALB, ": List[Tree]", ': List["nltk.Tree"]', count=2),
        Replace(ONTONOTES, "from nltk import Tree\n", "import nltk\n"),
        _defer_module(ONTONOTES, "import nltk", "nltk"),
        Replace(ONTONOTES, "Optional[Tree]", 'Optional["nltk.Tree"]'),
        Replace(ONTONOTES, "Tree.fromstring", "nltk.Tree.fromstring"),
        _defer_module(
            "allennlp/training/metrics/auc.py", "from sklearn import metrics", "sklearn.metrics"
        ),
        _defer_module(
            "allennlp/training/metrics/spearman_correlation.py",
            "import scipy.stats as stats",
            "scipy.stats",
        ),
        _defer_callable(
            "allennlp/fairness/fairness_metrics.py", "scipy.stats", "wasserstein_distance"
        ),
        _defer_module("allennlp/fairness/bias_direction.py", "import sklearn", "sklearn"),
        _defer_module("allennlp/fairness/bias_mitigators.py", "import sklearn", "sklearn"),
        _defer_module("allennlp/fairness/bias_mitigators.py", "import scipy", "scipy"),
        *(
            _defer_module(f"allennlp/modules/{name}.py", "import h5py", "h5py", indent="    ")
            for name in ("elmo", "elmo_lstm", "token_embedders/embedding")
        ),
        _defer_callable(
            "allennlp/training/callbacks/tensorboard.py", "tensorboardX", "SummaryWriter"
        ),
    ),
    Edit(
        "cached_path, which imports Amazon's and Google's clients, is not needed for a local file.",
        Replace(
            FILE_UTILS,
            "import cached_path as _cached_path\n",
            f"""\
{DEFERRED} DeferredModule, deferred_callable
_cached_path = DeferredModule("cached_path")
_resource_to_filename = deferred_callable("cached_path", "resource_to_filename")
_find_latest_cached = deferred_callable("cached_path", "find_latest_cached")
check_tarfile = deferred_callable("cached_path", "check_tarfile")
is_url_or_existing_file = deferred_callable("cached_path", "is_url_or_existing_file")
CacheFile = deferred_callable("cached_path.cache_file", "CacheFile")
FileLock = deferred_callable("cached_path.file_lock", "FileLock")
_meta = DeferredModule("cached_path.meta")
PathOrStr = Union[str, PathLike]
""",
            until="import torch\n",
        ),
        Replace(FILE_UTILS, "meta = _Meta", "meta = _meta.Meta", count=2),
        Replace(FILE_UTILS, "List[_Meta]", 'List["_meta.Meta"]', count=2),
        insert_before(
            FILE_UTILS,
            "    return str(\n        _cached_path.cached_path(\n",
            "    if not extract_archive and os.path.exists(url_or_filename):\n"
            "        return str(Path(url_or_filename))\n",
        ),
    ),
    Edit(
        "AllenNLP's own packages are searched for components once, and not for every model loaded.",
        Replace(
            "allennlp/common/plugins.py",
            "import import_module_and_submodules\n",
            """\
import import_module_and_submodules as _import_all

_searched: Set[str] = set()


def import_module_and_submodules(package_name: str, exclude: Set[str] = None) -> None:
    if package_name not in _searched:
        _import_all(package_name, exclude)
        _searched.add(package_name)
""",
        ),
    ),
    Edit(
        "The model code of transformers is imported when a transformer is first built.",
        Replace(CACHED_TRANSFORMERS, "from transformers import AutoConfig, AutoModel\n", ""),
        Replace(CACHED_TRANSFORMERS, "AutoModel.", "transformers.AutoModel.", count=4),
        Replace(CACHED_TRANSFORMERS, "AutoConfig.", "transformers.AutoConfig.", count=2),
        add_import(CACHED_TRANSFORMERS, "import torch"),
        Replace(CACHED_TRANSFORMERS, "            import torch\n", ""),
        Replace(CACHED_TRANSFORMERS, "transformers.PreTrainedModel", "torch.nn.Module", count=2),
        Replace(
            "allennlp/modules/transformer/activation_layer.py",
            "from transformers.models.bert.modeling_bert import ACT2FN\n",
            f"{DEFERRED} DeferredModule\n"
            'activations = DeferredModule("transformers.activations")\n',
        ),
        Replace(
            "allennlp/modules/transformer/activation_layer.py", "ACT2FN[", "activations.ACT2FN["
        ),
    ),
)

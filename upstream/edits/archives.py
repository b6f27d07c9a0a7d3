"""Edits that make `model.tar.gz` whole when it is written, and safe to load."""

from upstream.patching import Add, Edit, Replace, add_import, insert_before

ARCHIVAL = "allennlp/models/archival.py"
REGISTRABLE = "allennlp/common/registrable.py"
SURGERY = "allennlp/tools/archive_surgery.py"
IMPORT_SAFE_LOADING = "from allennlp.common import safe_loading"

# The file, the first argument of a call of torch.load, and how many such calls there are.
TORCH_LOADS = [
    ("common/cached_transformers.py", "override_weights_file", 1),
    ("common/file_utils.py", "io.BytesIO(buffer)", 1),
    ("nn/initializers.py", "get_weights_path(extraction_path)", 1),
    ("nn/initializers.py", "weights_file_path", 1),
    ("nn/util.py", "path", 1),
    ("training/checkpointer.py", "model_path", 1),
    ("training/checkpointer.py", "training_state_path", 1),
    ("training/gradient_descent_trainer.py", "path", 2),
]

EDITS = (
    Edit(
        "An archive is renamed into place, holds files in place of links, and is compressed "
        "lightly: weights barely shrink.",
        add_import(ARCHIVAL, "from span_ner.common.outputs import atomic_write"),
        Replace(
            ARCHIVAL,
            '    with tarfile.open(archive_file, "w:gz") as archive:\n',
            """\
    with atomic_write(archive_file, binary=True) as stream, tarfile.open(
        "model.tar", "w:gz", stream, compresslevel=1, dereference=True
    ) as archive:
""",
        ),
        Replace(
            ARCHIVAL,
            "os.path.join(serialization_dir, archival_target)",
            "os.path.join(glob.escape(str(serialization_dir)), archival_target)",
        ),
    ),
    Edit(
        "A span_ner model cannot load without its assets, so its archive always holds them.",
        add_import(ARCHIVAL, "from span_ner.storage.assets import with_assets"),
        insert_before(
            ARCHIVAL,
            "    meta_file = os.path.join(serialization_dir, META_NAME)\n",
            "    include_in_archive = with_assets(include_in_archive, serialization_dir)\n",
        ),
    ),
    Edit(
        "With a transformer embedder in the model, any weight could be missing in silence.",
        Replace(
            "allennlp/models/model.py",
            "k.startswith(prefix) and re.search(pat[len(prefix) :], k) is None",
            "not k.startswith(prefix) or re.search(pat, k[len(prefix) :]) is None",
        ),
    ),
    Edit(
        "An archive could write outside its folder, or make links. Only plain files are unpacked.",
        Add("allennlp/common/safe_loading.py"),
        add_import(ARCHIVAL, IMPORT_SAFE_LOADING),
        Replace(
            ARCHIVAL,
            '        with tarfile.open(resolved_archive_file, "r:gz") as archive:\n',
            """\
        try:
            safe_loading.extract_archive(resolved_archive_file, tempdir)
        except BaseException:
            cleanup = True
            raise
""",
            until="        yield tempdir\n",
        ),
        add_import(SURGERY, IMPORT_SAFE_LOADING),
        Replace(
            SURGERY,
            'with tarfile.open(archive_file, "r:gz") as archive:\n',
            "safe_loading.extract_archive(archive_file, tempdir)\n",
            until="    atexit.register",
        ),
    ),
    Edit(
        "An archive's config is read as plain JSON: as Jsonnet, it could import any file.",
        Replace(ARCHIVAL, "Params.from_file(", "safe_loading.read_archived_config("),
    ),
    Edit(
        "A type in an archive's config could name any module to import, and anything to call.",
        insert_before(ARCHIVAL, "def load_archive(", "@safe_loading.loading_archive()\n"),
        add_import(REGISTRABLE, IMPORT_SAFE_LOADING),
        insert_before(
            REGISTRABLE,
            '        elif "." in name:\n',
            """\
        elif "." in name and safe_loading.is_loading_archive.get():
            return safe_loading.find_imported_subclass(cls, name), None
""",
        ),
    ),
    Edit(
        "Weights are loaded with weights_only, whatever torch's default or the environment says.",
        *(
            Replace(
                f"allennlp/{path}",
                f"torch.load({argument}",
                f"torch.load({argument}, weights_only=True",
                count=count,
            )
            for path, argument, count in TORCH_LOADS
        ),
        # weights_only reads torch's default protocol alone.
        Replace("allennlp/common/file_utils.py", ", pickle_protocol=pickle.HIGHEST_PROTOCOL", ""),
    ),
)

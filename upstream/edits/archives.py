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
        "An archive is renamed into place, holds files in place of links, names no owner, and is "
        "compressed lightly. A plugin may edit what goes into it.",
        Add("allennlp/models/archive_members.py"),
        add_import(
            ARCHIVAL, "from allennlp.models.archive_members import add_members, write_archive"
        ),
        Replace(
            ARCHIVAL,
            '    with tarfile.open(archive_file, "w:gz") as archive:\n',
            """\
    members: dict = {}
    add_members(members, config_file, CONFIG_NAME)
    add_members(members, weights_file, _WEIGHTS_NAME)
    add_members(members, os.path.join(serialization_dir, "vocabulary"), "vocabulary")
    if os.path.exists(meta_file):
        add_members(members, meta_file, META_NAME)
    else:
        logger.warning("meta file %s does not exist", meta_file)
    for archival_target in include_in_archive or ():
        for name in sorted(glob.glob(archival_target, root_dir=serialization_dir)):
            if os.path.exists(path := os.path.join(serialization_dir, name)):
                add_members(members, path, name)
    write_archive(archive_file, serialization_dir, members)

""",
            until="    return str(archive_file)",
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

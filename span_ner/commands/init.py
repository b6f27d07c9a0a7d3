"""`allennlp init DIR`: lay out the configs and the sample corpus as a checkout has them."""

import argparse
import logging
import shlex
from pathlib import Path

from span_ner.common.files import shipped_folder
from span_ner.common.outputs import atomic_write
from span_ner.errors import UserError

logger = logging.getLogger(__name__)

NEXT_COMMAND = "allennlp train training_config/biaffine_ace.jsonnet --with sample"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "folder", metavar="DIR", type=Path, nargs="?", default=Path(), help="default: here"
    )
    parser.add_argument("-f", "--force", action="store_true", help="overwrite files that differ")


def run(args: argparse.Namespace) -> None:
    files = {args.folder / name: source.read_bytes() for name, source in _shipped_files().items()}
    for target in files:
        _check_place(target)
    missing = [target for target in files if not target.exists()]
    changed = [path for path in files if path.exists() and path.read_bytes() != files[path]]
    written = missing + changed if args.force else missing
    for target in written:
        with atomic_write(target, binary=True) as stream:
            stream.write(files[target])

    logger.info("Wrote %d of %d files in %s.", len(written), len(files), args.folder.resolve())
    if not args.force:
        for target in changed:
            logger.warning("Kept %s, which differs from ours. --force overwrites it.", target)
    print("To train on the sample corpus:")
    if args.folder.resolve() != Path.cwd():
        print(f"    cd {shlex.quote(str(args.folder))}")
    print(f"    {NEXT_COMMAND}")


def _shipped_files() -> dict[Path, Path]:
    """Each file's path in a checkout -> where it is now."""
    folders = {
        "training_config": shipped_folder("training_config"),
        "fixtures/sample_corpus": shipped_folder("fixtures") / "sample_corpus",
    }
    files = {}
    for name, folder in folders.items():
        if not folder.is_dir():
            raise UserError(f"{folder} is missing from this installation. Install span-ner again.")
        for source in sorted(folder.rglob("[!.]*")):
            if source.is_file():
                files[name / source.relative_to(folder)] = source
    return files


def _check_place(target: Path) -> None:
    if target.is_dir():
        raise UserError(
            f"{target} is a folder, where a file must go. Move it, or choose another DIR."
        )
    for parent in target.parents:
        if parent.exists() and not parent.is_dir():
            raise UserError(
                f"{parent} is a file, where a folder must go. Move it, or choose another DIR."
            )

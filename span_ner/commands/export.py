"""`allennlp export`"""

import argparse
from pathlib import Path

from span_ner.common.outputs import guard_outputs
from span_ner.corpora.sources import locate_input
from span_ner.errors import UserError
from span_ner.export.destination import check_destination
from span_ner.formats import add_read_arguments, read_options
from span_ner.runtime.folder import is_exported
from span_ner.runtime.sessions import import_extra
from span_ner.storage.hub import find_model
from span_ner.storage.model_files import model_inputs


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "model",
        metavar="MODEL",
        help="an archive, a run folder, or a transformers token classifier",
    )
    parser.add_argument("folder", metavar="DIR", help="the folder to make")
    parser.add_argument("--int8", action="store_true", help="quantise the transformer, for CPUs")
    parser.add_argument(
        "--check-data",
        metavar="FILE",
        help="also compare the export with the archive on this text or annotated data",
    )
    parser.add_argument("-f", "--force", action="store_true", help="replace an export in DIR")
    parser.add_argument("--weights-file", help="weights to use in place of the model's own")
    parser.add_argument("-o", "--overrides", default="", help="JSON that overrides its config")
    add_read_arguments(parser)


def run(args: argparse.Namespace) -> None:
    for package in ("onnx", "onnxruntime"):
        import_extra(package)
    folder = Path(args.folder).expanduser()
    check_destination(folder, args.force)
    model = find_model(args.model)
    if is_exported(model):
        raise UserError(f"{args.model} is an export already. Give the archive or the run folder.")
    source = None
    if args.check_data:
        source = locate_input(args.check_data, args.format, read_options(args))
    inputs = [*model_inputs(model, args.weights_file), *(source.files if source else ())]
    with guard_outputs([folder], inputs):
        documents = list(source.read_any()) if source else []
        if source and not any(document.text.strip() for document in documents):
            raise UserError(f"{args.check_data} holds no text to check on. Name another file.")

        from span_ner.export.exporting import export_model

        comparison = export_model(
            model,
            folder,
            int8=args.int8,
            documents=documents,
            force=args.force,
            include_package=args.include_package,
            overrides=args.overrides,
            weights_file=args.weights_file,
        )
    size = sum(path.stat().st_size for path in folder.rglob("*") if path.is_file())
    print(f"Exported to {folder}: {size / 1e6:,.1f} MB, {'int8' if args.int8 else 'fp32'}.")
    print(comparison.describe())

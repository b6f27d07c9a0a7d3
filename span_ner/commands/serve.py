"""`allennlp serve`"""

import argparse
import importlib.util
import ipaddress
import logging
import socket
import zlib
from pathlib import Path

from span_ner.commands.model_arguments import add_model_arguments, load_tagger
from span_ner.document import LINE_BREAKS
from span_ner.errors import UserError
from span_ner.formats.shared.options import LINE_BREAKS_HELP
from span_ner.serving.limits import MAX_BODY_BYTES, MAX_REQUESTS
from span_ner.storage.hub import find_model
from span_ner.storage.model_files import model_files

logger = logging.getLogger(__name__)

KEEP_ALIVE_SECONDS = 75  # longer than a proxy's, so that the proxy is the one to close
SHUTDOWN_SECONDS = 30  # for the requests in progress


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_model_arguments(parser)
    parser.add_argument("--line-breaks", choices=LINE_BREAKS, help=LINE_BREAKS_HELP)
    add = parser.add_argument
    add("--port", metavar="N", type=int, default=8000, help="0 takes a free one (default: 8000)")
    add("--host", default="127.0.0.1", help="the address to listen on (default: %(default)s)")
    add(
        "--max-body-bytes",
        metavar="N",
        type=int,
        default=MAX_BODY_BYTES,
        help="a larger request gets 413 (default: %(default)s)",
    )
    add(
        "--max-requests",
        metavar="N",
        type=int,
        default=MAX_REQUESTS,
        help="with this many in progress, another gets 503 (default: %(default)s)",
    )
    add("--access-log", action="store_true", help="log each request")


def run(args: argparse.Namespace) -> None:
    if not all(importlib.util.find_spec(name) for name in ("fastapi", "uvicorn")):
        raise UserError("serve needs FastAPI and uvicorn. Install them: pip install '.[serve]'")
    if args.max_body_bytes < 1 or args.max_requests < 1:
        raise UserError("--max-body-bytes and --max-requests must be 1 or more.")

    import uvicorn

    from span_ner.serving.app import create_app

    with listen(args.host, args.port) as listener:  # first, as the model is slow to load
        tagger = load_tagger(args)
        app = create_app(tagger, args.max_body_bytes, args.max_requests, _model_version(args))
        host, port = listener.getsockname()[:2]
        if not ipaddress.ip_address(host).is_loopback:
            logger.warning("Anyone who can reach %s can use this server: it has no login.", host)
        server_log = logging.getLogger("uvicorn")
        server_log.handlers, server_log.propagate = [logging.StreamHandler()], False
        config = uvicorn.Config(
            app,
            log_config=None,  # uvicorn's own writes to standard output
            log_level="info" if args.access_log else "warning",
            access_log=args.access_log,
            timeout_keep_alive=KEEP_ALIVE_SECONDS,
            timeout_graceful_shutdown=SHUTDOWN_SECONDS,
        )
        logger.info("Serving on http://%s:%d", f"[{host}]" if ":" in host else host, port)
        uvicorn.Server(config).run([listener])


def _model_version(args: argparse.Namespace) -> str:
    """A name that changes with the model's files, and with the flags that change its entities."""
    model = find_model(args.model)
    files = [*model_files(model), *map(Path, filter(None, [args.weights_file]))]
    stamps = [(file.stat().st_size, file.stat().st_mtime_ns) for file in files]
    flags = args.threshold, args.flat, args.line_breaks, args.overrides
    return f"span_ner-{zlib.crc32(ascii([stamps, flags]).encode()):08x}"


def listen(host: str, port: int) -> socket.socket:
    if not 0 <= port <= 65535:
        raise UserError(f"There is no port {port}. Choose one from 0 to 65535.")
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        listener = socket.create_server((host, port), family=family)
    except OSError as error:
        cause = (error.strerror or str(error)).partition(" (while")[0]
        raise UserError(
            f"Cannot listen on {host}, port {port}: {cause}. Choose another --port or --host."
        ) from None
    # Connections inherit this. Without it, each answer's body waits 40 ms behind its headers.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener

"""Starts a Ray that talks to nothing but loopback, or joins the cluster that the user names."""

import importlib.util
import logging
import os
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, redirect_stdout
from typing import Any
from unittest import mock

from span_ner.errors import UserError

OBJECT_STORE_BYTES = 256 << 20  # bounds how far reading runs ahead of tagging

# Ray Data's statistics would also poll a Prometheus server.
_NO_STATISTICS = {"RAY_USAGE_STATS_ENABLED": "0", "RAY_DATA_USAGE_DISABLED": "1"}
# In spite of its name, this holds on Linux too. Without it Ray finds the machine's outward address,
# by a route to a public DNS server, and listens there even if it is told 127.0.0.1.
_LOOPBACK = {"RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0"}


def check_ray(address: str | None) -> None:
    if not all(importlib.util.find_spec(name) for name in ("ray", "pandas")):
        raise UserError("--ray needs Ray Data. Install it with: pip install '.[ray]'")
    if address and "://" in address:
        raise UserError(
            f"Ray Data cannot run through {address}. Run this on a node of the cluster, with "
            "--ray-address auto or HOST:PORT."
        )


@contextmanager
def connected(address: str | None, local_cpus: int | None = None) -> Iterator[None]:
    """With no address, a Ray of our own. A connection that the caller has made is left as it is."""
    check_ray(address)
    is_own = address in (None, "local")
    on_loopback = is_own or str(address).startswith(("127.", "localhost:", "[::1]:"))
    with ExitStack() as stack:
        variables = _NO_STATISTICS | (_LOOPBACK if on_loopback else {})
        stack.enter_context(mock.patch.dict(os.environ, variables))
        stack.enter_context(redirect_stdout(sys.stderr))  # where Ray prints its own troubles
        import ray

        if not ray.is_initialized():
            if on_loopback:  # Ray reads the variable on import, which may have been earlier
                constant = "ray._private.ray_constants.ENABLE_RAY_CLUSTER"
                stack.enter_context(mock.patch(constant, False))
            stack.callback(ray.shutdown)
            settings = {"logging_level": logging.WARNING, "log_to_driver": False}
            if is_own:
                _start(local_cpus, settings)
            else:
                _join(str(address), settings)
        yield


def _start(cpus: int | None, settings: dict[str, Any]) -> None:
    import ray

    # With the dashboard and statistics both off, Ray still starts its API server, which then asks
    # three clouds' metadata services where it is. No setting prevents that, and nothing here needs
    # the server. If Ray renames the method, the patch fails and nothing is started.
    with mock.patch("ray._private.node.Node.start_api_server"):
        try:
            ray.init(
                address="local",
                num_cpus=cpus,
                resources={"TPU": 0},  # a TPU would be looked up in Google's metadata service
                object_store_memory=OBJECT_STORE_BYTES,
                include_dashboard=False,
                _system_config={"worker_niceness": 0},  # at Ray's 15, other work starves the job
                **settings,
            )
        except Exception as error:  # Ray has no narrower class for it
            raise UserError(
                f"Ray did not start: {error}\nOn a very busy machine it can time out: try again, "
                "or leave out --ray. Its logs are in /tmp/ray/session_latest/logs."
            ) from error


def _join(address: str, settings: dict[str, Any]) -> None:
    import ray

    try:
        ray.init(address=address, **settings)
    except (ConnectionError, ValueError) as error:
        raise UserError(
            f"Cannot join the Ray cluster at {address}: {error}\n"
            "Check it with `ray status`, and run this on one of its nodes."
        ) from error

"""Writes the files of `model.tar.gz`, after the plugins have had their say on them."""

import io
import os
import tarfile
from collections.abc import Callable
from pathlib import Path

from allennlp.common.saving import atomic_write

Members = dict[str, Path | bytes]  # a name in the archive -> a file, or its content

# A plugin may add a function that is given the run's folder and the members, and edits those.
EDITORS: list[Callable[[Path, Members], None]] = []


def add_members(members: Members, path: str | Path, arcname: str) -> None:
    """Add a file, or all the files in a folder. Links are followed."""
    if os.path.isdir(path):
        for name in sorted(os.listdir(path)):
            add_members(members, Path(path, name), f"{arcname.rstrip('/')}/{name}")
    else:
        members[arcname] = Path(path)


def write_archive(path: str | Path, serialization_dir: str | Path, members: Members) -> None:
    """It is compressed lightly, as weights barely shrink, and does not name the files' owner."""
    for edit in EDITORS:
        edit(Path(serialization_dir), members)
    with (
        atomic_write(path, binary=True) as stream,
        tarfile.open("model.tar", "w:gz", stream, compresslevel=1) as archive,
    ):
        for name, content in members.items():
            member = tarfile.TarInfo(name)
            with io.BytesIO(content) if isinstance(content, bytes) else content.open("rb") as file:
                member.size = file.seek(0, os.SEEK_END)
                member.mtime = int(os.fstat(stream.fileno()).st_mtime)
                file.seek(0)
                archive.addfile(member, file)

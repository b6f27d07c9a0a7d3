"""The examples of a page, in today's manual or in the released one."""

import re
import shlex
import tarfile

from span_ner.commands.main import main
from tests.paths import ROOT

SHORT_RUN = ["--set=epochs=1", "--set=min_epoch_steps=0", "--set=cpu_bf16=false"]

with tarfile.open(ROOT / "fixtures/released/manual_0da840c.tar.gz") as archive:
    RELEASED = {m.name: archive.extractfile(m).read().decode() for m in archive if m.isfile()}


def page(name):
    return (ROOT / name).read_text("utf-8")


def blocks(text, *languages):
    found = re.findall(r"^```(\w*)\n(.*?)^```", text, re.DOTALL | re.MULTILINE)
    return [block for language, block in found if language in languages]


def commands(text):
    """The arguments of each `allennlp` command, but for synopses, which have [--flags]."""
    found = []
    for block in blocks(text, "sh", "bash"):
        for name, words in re.findall(r"^(\w+)=\((.*?)\)$", block, re.DOTALL | re.MULTILINE):
            block = block.replace(f'"${{{name}[@]}}"', " ".join(words.split()))
        lines = re.findall(
            r"(?:^|[|&] |^\w+=\S+ )allennlp ([^&\n]*)", block.replace("\\\n", ""), re.M
        )
        found += [shlex.split(line, comments=True) for line in lines if " [-" not in line]
    return found


def run(arguments):
    assert main(arguments + SHORT_RUN * (arguments[0] == "train")) == 0, shlex.join(arguments)

"""Every change that is made to AllenNLP, in the order of application.

An edit restores AllenNLP's behaviour on current libraries, or makes it safe or quick to start.
Features belong in `span_ner`, by registration. Each edit has a test in `tests/upstream/edits/`.
"""

from upstream.edits import (
    annotations,
    archives,
    checkpoints,
    compatibility,
    config_hooks,
    importing,
    left_out,
    start_up,
    trainer,
)

EDITS = (
    *left_out.EDITS,
    *compatibility.EDITS,
    *annotations.EDITS,
    *importing.EDITS,
    *start_up.EDITS,
    *trainer.EDITS,
    *checkpoints.EDITS,
    *archives.EDITS,
    *config_hooks.EDITS,
)

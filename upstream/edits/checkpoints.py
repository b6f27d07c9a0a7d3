"""Edits that let `--recover` carry on from a run that died at any moment."""

from upstream.patching import Add, Edit, Replace, add_import, insert_before

CHECKPOINTER = "allennlp/training/checkpointer.py"
TRAINER = "allennlp/training/gradient_descent_trainer.py"
VOCABULARY = "allennlp/data/vocabulary.py"
IMPORT_ATOMIC_WRITE = "from allennlp.common.saving import atomic_write"

EDITS = (
    Edit(
        "Checkpoints and best.th are written under a temporary name and renamed, and hold no "
        "NumPy scalar, which weights_only refuses.",
        Add("allennlp/common/saving.py"),
        add_import(CHECKPOINTER, "from allennlp.common.saving import save_state"),
        Replace(
            CHECKPOINTER,
            "        if not os.path.isfile(model_state_path):\n",
            """\
        if not os.path.isfile(model_state_path):
            # A checkpoint is found by its model state, so that is written last.
            save_state(
                tcps.trainer_state,
                self._training_state_path(epochs_completed, batches_in_epoch_completed),
            )
            save_state(tcps.model_state, model_state_path)

""",
            until="        self._last_save_time = time.time()\n",
        ),
        Replace(TRAINER, "from allennlp.common.file_utils import hardlink_or_copy\n", ""),
        add_import(
            TRAINER,
            "from allennlp.common.saving import link_or_copy, remove_unfinished_files, save_state",
        ),
        Replace(TRAINER, "torch.save(", "save_state(", count=3),
        Replace(
            TRAINER,
            "if os.path.exists(self._best_model_filename):\n",
            "link_or_copy",
            until="(model_state_file, self._best_model_filename)",
        ),
        insert_before(
            TRAINER,
            "        state = self._checkpointer.load_checkpoint()\n",
            "        if self._primary and self._serialization_dir:\n"
            "            remove_unfinished_files(self._serialization_dir)\n",
        ),
    ),
    Edit(
        "Pruning the checkpoint of batch 1 also deleted those of batches 10 to 19, and none was "
        "found in a folder with brackets in its name.",
        Replace(
            CHECKPOINTER,
            '{batches_in_epoch_completed}*.th"',
            '{batches_in_epoch_completed}[._]*th"',
        ),
        Replace(
            CHECKPOINTER,
            "os.path.join(self._serialization_dir, pattern)",
            "os.path.join(glob.escape(self._serialization_dir), pattern)",
            count=2,
        ),
    ),
    Edit(
        "best.th is written after its checkpoint, so recovery writes it again from that "
        "checkpoint, and looks for it where the run now is.",
        insert_before(
            TRAINER,
            '            "best_model_filename": self._best_model_filename,\n',
            """\
            "is_best": self._batches_in_epoch_completed == 0
            and self._should_validate_this_epoch
            and self._metric_tracker.is_best_so_far(),
""",
        ),
        Replace(
            TRAINER,
            '        self._best_model_filename = training_state["best_model_filename"]\n',
            """\
        self._best_model_filename = training_state["best_model_filename"]
        if self._checkpointer.state_is_sharded or not self._serialization_dir:
            return
        if self._best_model_filename is not None or training_state.get("is_best"):
            self._best_model_filename = os.path.join(self._serialization_dir, "best.th")
        if training_state.get("is_best") and self._primary:
            if self._moving_average is None:
                model_state_file, _ = self._checkpointer.find_latest_checkpoint()
                link_or_copy(model_state_file, self._best_model_filename)
            else:
                self._moving_average.assign_average_value()
                self._save_model_state(self._best_model_filename)
                self._moving_average.restore()
""",
        ),
    ),
    Edit(
        "A hidden file, such as a plugin's or .DS_Store, made a new run's folder count as taken.",
        Replace(
            "allennlp/training/util.py",
            "os.path.exists(serialization_dir) and os.listdir(serialization_dir):",
            "os.path.exists(serialization_dir) and any(\n"
            '        not name.startswith(".") for name in os.listdir(serialization_dir)\n    ):',
        ),
    ),
    Edit(
        "A run that had stopped early trained for another epoch when it was recovered.",
        Replace(
            TRAINER,
            "                self._batches_in_epoch_completed = 0\n                continue\n",
            """\
                self._batches_in_epoch_completed = 0
                caught_up = self._epochs_completed == self._start_after_epochs_completed
                if caught_up and self._metric_tracker.should_stop_early():
                    break
                continue
""",
        ),
    ),
    Edit(
        "A recovered moving average followed a copy of the parameters, not the model's own.",
        Replace(
            "allennlp/training/moving_average.py",
            '        self._parameters = state_dict["parameters"]\n',
            """\
        for name, shadow in self._shadows.items():
            shadow.copy_(state_dict["shadows"][name])
""",
            until="\n\n@MovingAverage.register",
        ),
    ),
    Edit(
        "Recovery rewrites the config, the metrics and the vocabulary, so they are renamed into "
        "place too. The vocabulary then needs no lock, and loads from a read-only folder.",
        add_import("allennlp/common/params.py", IMPORT_ATOMIC_WRITE),
        Replace("allennlp/common/params.py", 'open(params_file, "w")', "atomic_write(params_file)"),
        add_import("allennlp/common/meta.py", IMPORT_ATOMIC_WRITE),
        Replace("allennlp/common/meta.py", 'open(path, "w")', "atomic_write(path)"),
        add_import("allennlp/common/util.py", IMPORT_ATOMIC_WRITE),
        Replace("allennlp/common/util.py", 'open(file_path, "w")', "atomic_write(file_path)"),
        add_import(VOCABULARY, f"from contextlib import nullcontext\n{IMPORT_ATOMIC_WRITE}"),
        Replace(VOCABULARY, "import cached_path, FileLock", "import cached_path"),
        Replace(VOCABULARY, "# We use a lock file", "with nullcontext()", count=2, until=":\n"),
        *(
            Replace(
                VOCABULARY,
                f'codecs.open(\n{indent}os.path.join(directory, {name}), "w", "utf-8"',
                f"atomic_write(\n{indent}os.path.join(directory, {name})",
            )
            for indent, name in [
                (" " * 16, "NAMESPACE_PADDING_FILE"),
                (" " * 20, 'namespace + ".txt"'),
            ]
        ),
    ),
)

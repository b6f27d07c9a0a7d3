"""Cross-validated predictions: each document's come from a model that never saw it."""

import json
import logging
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from span_ner.common.files import shipped_folder
from span_ner.comparison.execution import Failure, complete
from span_ner.comparison.folds import assign_folds, records_digest, write_records
from span_ner.comparison.rows import plan_rows
from span_ner.comparison.runs import Run, RunPlanner
from span_ner.curation.suspects import candidates
from span_ner.document import Document
from span_ner.errors import UserError
from span_ner.loading import load
from span_ner.training.configs import ConfigSource

logger = logging.getLogger(__name__)

_NO_DEV = ("dev_data=null", "train_on_dev=false", "tune_threshold=false")
_RECORDS = {"format": "record", "read_options": {}}


@dataclass
class CrossValidation:
    """Trains a config on all folds but one, for each fold. The runs stay in `home`, and resume."""

    home: Path
    folds: int
    config: str | None = None
    ablations: Sequence[str] = ()
    settings: Sequence[str] = ()
    include_package: Sequence[str] = ()

    def predict(self, documents: Sequence[Document]) -> list[Document]:
        """Each document's `candidates`, from the model that held it out."""
        folds = assign_folds(documents, self.folds)  # refuses too few, before anything is written
        runs = self._plan(documents)
        unscored = [replace(run, splits={}) for run in runs]
        outcomes = complete(unscored, self.home, self.include_package)
        predicted: dict[int, Document] = {}
        for run in runs:
            if isinstance(failure := outcomes[run.fingerprint], Failure):
                raise UserError(failure.describe(run))
            logger.info(f"{run.title}: tagging the documents that it held out")
            own = [index for index, fold in enumerate(folds) if fold == run.fold]
            tagger = load(run.folder(self.home), run.device, include_package=self.include_package)
            predicted.update(zip(own, candidates(tagger, [documents[i] for i in own]), strict=True))
        return [predicted[index] for index in range(len(documents))]

    def _plan(self, documents: Sequence[Document]) -> list[Run]:
        data = self.home.resolve() / "data" / f"{records_digest(documents)[:12]}.jsonl"
        config = self.config or str(shipped_folder("training_config") / "cpu" / "custom.jsonnet")
        fields = ConfigSource(config).hidden
        settings = [*self.settings, *(s for s in _NO_DEV if s.partition("=")[0] in fields)]
        settings += [f"train_data={json.dumps(str(data))}"] if "train_data" in fields else []
        [row] = plan_rows(["+".join([config, *self.ablations])], [], settings, cross_validated=True)
        for each in filter(None, (row.config, row.proposer)):  # which a config by hand needs
            each.update(train_data_path=str(data), validation_data_path=None)
            each["dataset_reader"] = each.get("dataset_reader", {}) | _RECORDS
        write_records(documents, data)
        return RunPlanner(self.folds, self.home, self.include_package).runs(row, 1)

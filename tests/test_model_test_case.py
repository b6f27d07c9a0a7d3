"""AllenNLP's `ModelTestCase`, as a researcher uses it on a config of their own."""

import pytest
import torch
from allennlp.common.testing import ModelTestCase

from span_ner.training.quiet import stock_logging
from tests.handwritten import NAMES, handwritten, saved
from tests.paths import TINY_CORPUS

POOLER = "encoder.word_embedder.token_embedder_tokens._matched_embedder.transformer_model.pooler"


class TestHandwrittenConfigs(ModelTestCase):
    @pytest.fixture(autouse=True, params=[*NAMES, "frozen"])
    def model_from_config(self, request, tiny_encoder, tmp_path):
        config = handwritten(request.param.replace("frozen", "no_template"), tiny_encoder())
        if request.param == "frozen":
            config["model"]["encoder"]["passage_embedder"] |= {"type": "frozen", "cache": False}
        self.set_up_model(saved(config, tmp_path), TINY_CORPUS, seed=1)
        with stock_logging():  # `train_model` leaves its handlers to the tests that follow
            yield

    def test_it_trains_saves_and_loads(self):
        unused = {f"{POOLER}.dense.weight", f"{POOLER}.dense.bias"}
        self.ensure_model_can_train_save_and_load(self.param_file, gradients_to_ignore=unused)

    def test_a_passage_gives_the_same_alone_as_in_a_batch(self):
        torch.nn.init.normal_(self.model.scorer.weight, std=0.1)  # zeros find nothing
        # AllenNLP compares lists exactly, and the scores of `spans` differ by rounding.
        self.ensure_batch_predictions_are_consistent(keys_to_ignore=["spans"])
        together = self.model.forward_on_instances(self.instances)
        assert any(batched["spans"] for batched in together)
        for instance, batched in zip(self.instances, together, strict=True):
            alone = self.model.forward_on_instance(instance)["spans"]
            self.assert_fields_equal(alone, batched["spans"], "spans", tolerance=1e-3)

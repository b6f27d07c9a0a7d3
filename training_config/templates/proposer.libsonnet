// Li 2021, "Named Entity Recognition in the Style of Object Detection": the first stage.
local settings = {
  max_width:: 6,  // in words; null for no limit
  class_weights:: [0.5, 0.5],  // of "no" and "yes" in the start and end heads
  pieces_per_sentence:: 22,  // the corpus's mean, to make the paper's batches of 64 sentences
};

(import 'base.libsonnet') + settings + {
  fields+:: std.objectFieldsAll(settings),
  head:: {
    type: 'region_proposer',
    heads: { max_width: $.max_width, class_weights: $.class_weights },
  },
  clash:: 'none',
  validation_metric:: '+proposal_recall',

  encoder:: 'google-bert/bert-base-cased',
  context:: false,
  epochs:: 3,
  batch_pieces:: 64 * $.pieces_per_sentence,
  learning_rate:: 5e-5,
  encoder_learning_rate:: 5e-5,
  weight_decay:: 0,
  schedule:: { type: 'warmup_fraction', warmup: 0 },
}

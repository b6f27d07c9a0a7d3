// CoNLL-2003 English, flat: fine-tuned RoBERTa-base, document context, and the heads that helped.
// Zhu and Li 2022 publish a test F1 of 93.65 with this encoder.
(import 'templates/cpu_biaffine.libsonnet') + {
  corpus:: 'conll2003',
  clash:: 'flat',

  encoder:: 'FacebookAI/roberta-base',
  word_shapes:: false,
  passage_pieces:: 380,  // most documents fit whole
  margin:: 32,

  width_embedding:: 32,
  grid_blocks:: 2,
  tune_threshold:: true,

  epochs:: 10,
  batch_pieces:: 768,
  encoder_learning_rate:: 4e-5,
  learning_rate:: 1e-3,
  schedule:: { type: 'warmup_fraction', warmup: 0.1 },
}

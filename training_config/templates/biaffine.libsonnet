// Yu, Bohnet and Poesio 2020, "Named Entity Recognition as Dependency Parsing": Table 1.
local settings = {
  language:: 'en',
  scorer:: { type: 'biaffine', hidden_dim: 150, dropout: 0.2 },
  smoothing:: 0,  // boundary smoothing (Zhu and Li 2022)
};

(import 'base.libsonnet') + settings + {
  fields+:: std.objectFieldsAll(settings),
  head:: { type: 'biaffine', scorer: $.scorer, loss: { smoothing: $.smoothing } },

  encoder:: 'google-bert/' + if $.language == 'en' then 'bert-large-cased' else 'bert-base-multilingual-cased',
  fine_tune:: false,
  passage_pieces:: 380,
  margin:: 64,
  vectors:: 'https://dl.fbaipublicfiles.com/fasttext/vectors-crawl/cc.%s.300.vec.gz' % $.language,
  characters:: true,
  input_dropout:: 0.5,
  contextualizer:: { type: 'highway_bilstm', hidden_dim: 200, num_layers: 3, dropout: 0.4 },

  learning_rate:: 1e-3,
  weight_decay:: 0,
  schedule:: { type: 'staircase', decay: 0.999, every: 100 },
  grad_norm:: 5,
}

// Yu, Bohnet and Poesio 2020, "Named Entity Recognition as Dependency Parsing": Table 1.
local settings = {
  language:: 'en',

  // The BiLSTM, as in the authors' code.
  variational_dropout:: false,  // one mask for all positions, between the layers
  recurrent_dropout:: 0.4,  // on the state, with one mask for all positions
  orthonormal:: true,  // the initial weights
  learned_states:: true,  // the initial states
  tied_gates:: true,  // the forget gate is one minus the input gate
  compiled_lstm:: false,  // train with its loops compiled: C on a CPU, Triton on a GPU; needs gcc
};

(import 'biaffine_head.libsonnet') + settings + {
  fields+:: std.objectFieldsAll(settings),

  scorer:: { type: 'biaffine', hidden_dim: 150, dropout: 0.2 },

  encoder:: 'google-bert/' + if $.language == 'en' then 'bert-large-cased' else 'bert-base-multilingual-cased',
  fine_tune:: false,
  passage_pieces:: 380,
  margin:: 64,
  fill_window:: true,
  lone_fraction:: 0,
  vectors:: 'https://dl.fbaipublicfiles.com/fasttext/vectors-crawl/cc.%s.300.vec.gz' % $.language,
  characters:: true,
  input_dropout:: 0.5,
  contextualizer:: {
    type: 'highway_bilstm',
    hidden_dim: 200,
    num_layers: 3,
    dropout: 0.4,
    variational_dropout: $.variational_dropout,
    recurrent_dropout: $.recurrent_dropout,
    orthonormal: $.orthonormal,
    learned_states: $.learned_states,
    tied_gates: $.tied_gates,
    [if $.compiled_lstm then 'compiled']: true,
  },

  learning_rate:: 1e-3,
  weight_decay:: 0,
  schedule:: { type: 'staircase', decay: 0.999, every: 100 },
  grad_norm:: 5,
}

// Yu, Bohnet and Poesio 2020, "Named Entity Recognition as Dependency Parsing": Table 1.
local settings = {
  language:: 'en',
  scorer:: { type: 'biaffine', hidden_dim: 150, dropout: 0.2 },

  // The BiLSTM, as in the authors' code.
  variational_dropout:: false,  // one mask for all positions, between the layers
  recurrent_dropout:: 0.4,  // on the state, with one mask for all positions
  orthonormal:: true,  // the initial weights
  learned_states:: true,  // the initial states
  tied_gates:: true,  // the forget gate is one minus the input gate

  // Later work. The paper has none of these.
  smoothing:: 0,  // boundary smoothing (Zhu and Li 2022)
  smoothing_distance:: 1,
  width_embedding:: 0,  // how many widths have one; wider spans share the last
  grid_blocks:: 0,  // 3 x 3 convolutions over the span grid (Yan et al., CNN-NER)
  grid_channels:: 32,  // the features of a span, for the two above
  prior:: null,  // each label's odds on a single word when training starts; null for even
  sigmoid:: false,  // one for each label, so that a span can have several
  negatives:: null,  // train on so many non-entities for each entity; null for all

  // A registered SpanLoss. `loss.type=NAME` keeps these arguments; a whole `loss` replaces them.
  loss:: {
    smoothing: $.smoothing,
    [if $.smoothing_distance != 1 then 'smoothing_distance']: $.smoothing_distance,
    [if $.sigmoid then 'sigmoid']: true,
    [if $.negatives != null then 'negatives']: $.negatives,
  },
};

(import 'base.libsonnet') + settings + {
  fields+:: std.objectFieldsAll(settings),
  without_effect+:: { [if $.smoothing == 0 then 'smoothing_distance']: 'smoothing is 0' },
  local grid = { channels: $.grid_channels, widths: $.width_embedding, blocks: $.grid_blocks },
  head:: {
    type: 'biaffine',
    local scorer = if $.prior == null then $.scorer else $.scorer { prior: $.prior },
    scorer: if grid.widths == 0 && grid.blocks == 0 then scorer else scorer { grid: grid },
    loss: if std.isString($.loss) then { type: $.loss } else $.loss,
  },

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
  },

  learning_rate:: 1e-3,
  weight_decay:: 0,
  schedule:: { type: 'staircase', decay: 0.999, every: 100 },
  grad_norm:: 5,
}

// The biaffine span scorer and its loss, on any encoder.
local helpers = import 'helpers.libsonnet';

local settings = {
  scorer:: { type: 'biaffine', hidden_dim: 128, activation: 'gelu', dropout: 0.1, width_buckets: 32 },

  // From work after Yu et al.'s, which has none of these.
  smoothing:: 0,  // boundary smoothing (Zhu and Li 2022)
  smoothing_distance:: 1,
  width_embedding:: 0,  // how many widths have one; wider spans share the last
  grid_blocks:: 0,  // 3 x 3 convolutions over the span grid (Yan et al., CNN-NER)
  grid_channels:: 32,  // the features of a span, for the two above
  prior:: null,  // each label's odds on a single word when training starts; null for even
  sigmoid:: false,  // one for each label, so that a span can have several; or 'auto'
  negatives:: null,  // train on so many non-entities for each entity; null for all

  // A registered SpanLoss. `loss.type=NAME` keeps these arguments; a whole `loss` replaces them.
  loss:: {
    smoothing: $.smoothing,
    [if $.smoothing_distance != 1 then 'smoothing_distance']: $.smoothing_distance,
    [if $.sigmoid != false then 'sigmoid']: $.sigmoid,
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
    loss: helpers.as_part($.loss),
  },
}

// Li 2021: the second stage. A mixin that goes on top of a proposer's recipe.
local settings = {
  proposer_archive:: null,  // a trained proposer; null trains both stages on one encoder
  proposer_command:: '',  // shown if that archive is missing
  extractor:: { type: 'region_max' },  // any SpanExtractor
  boundary_heads:: true,
  channels:: 1,  // scales the 32 dot-product heads and the 64 features
  head_dim:: 8,  // of one dot product; the paper does not say
  boundary_weight:: 0.5,
  entityness_weight:: 1.0,
  overlap_weight:: 0,
  random_negatives:: 1,  // a sentence
  train_on_gold:: true,  // also on entities that were not proposed; the paper does not say
};

settings {
  fields+:: std.objectFieldsAll(settings),
  head:: {
    type: 'two_stage',
    proposer:
      if $.proposer_archive == null
      then { type: 'shared', max_width: $.max_width, class_weights: $.class_weights }
      else { type: 'trained', archive: $.proposer_archive, command: $.proposer_command },
    classifier: {
      extractor: $.extractor,
      feature_dim: std.round(64 * $.channels),
      num_heads: if $.boundary_heads then std.round(32 * $.channels) else 0,
      head_dim: $.head_dim,
    },
    loss: {
      boundary_weight: $.boundary_weight,
      entityness_weight: $.entityness_weight,
      overlap_weight: $.overlap_weight,
      random_negatives: $.random_negatives,
      train_on_gold: $.train_on_gold,
    },
  },
  threshold:: 0.5,
  validation_metric:: '+f1',
}

// Li 2021: the second stage. A mixin that goes on top of a proposer's recipe.
local helpers = import 'helpers.libsonnet';

local settings = {
  proposer_archive:: null,  // a trained proposer; null trains both stages on one encoder
  proposer_command:: '',  // shown if that archive is missing
  // For a proposer that `compare` trains. The paper's is BERT-base, beside BERT-large too.
  proposer_encoder:: if self.encoder == 'google-bert/bert-large-cased' then 'google-bert/bert-base-cased' else self.encoder,
  proposer_epochs:: if self.corpus == 'sample' then self.epochs else 3,
  extractor:: { type: 'region_max' },  // any SpanExtractor
  boundary_heads:: true,
  channels:: 1,  // scales the 32 dot-product heads and the 64 features
  head_dim:: 8,  // of one dot product; the paper does not say
  boundary_weight:: 0.5,
  entityness_weight:: 1.0,
  overlap_weight:: 0,
  random_negatives:: 1,  // a sentence
  train_on_gold:: true,  // also on entities that were not proposed; the paper does not say

  // A registered RegionLoss. `loss.type=NAME` keeps these arguments; a whole `loss` replaces them.
  loss:: {
    boundary_weight: $.boundary_weight,
    entityness_weight: $.entityness_weight,
    overlap_weight: $.overlap_weight,
    random_negatives: $.random_negatives,
    train_on_gold: $.train_on_gold,
  },
};

settings {
  fields+:: std.objectFieldsAll(settings) + ['first_stage'],
  without_effect+::
    local is_trained = self.head.type == 'two_stage' && self.proposer_archive != null;
    {
      [name]: 'the proposer in %s is trained already. Set it when training the proposer' % $.proposer_archive
      for name in ['max_width', 'class_weights']
      if is_trained
    } + {
      [name]: 'boundary_heads is false'
      for name in ['head_dim', 'boundary_weight']
      if !$.boundary_heads
    },

  // The config of this recipe's proposer. The fields that are not named here hold for both stages.
  first_stage:: $ {
    head:: { type: 'region_proposer', heads: { max_width: $.max_width, class_weights: $.class_weights } },
    encoder:: $.proposer_encoder,
    epochs:: $.proposer_epochs,
    validation_metric:: '+proposal_recall',
    clash:: 'none',
    decoder:: null,
    metrics:: [],
    threshold:: null,
    tune_threshold:: false,
    vectors:: null,
    characters:: false,
    use_transformer:: true,
    continue_from:: null,
    encoder_layers:: if self.encoder == $.encoder then $.encoder_layers,
  },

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
    loss: helpers.as_part($.loss),
  },
  threshold:: 0.5,
  validation_metric:: '+f1',
}

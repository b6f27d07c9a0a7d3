// A mixin that puts a SpanExtractor in place of the two-stage pooling, or of the biaffine scorer.
function(extractor) {
  head+::
    if super.head.type == 'two_stage' then
      { classifier+: { extractor: extractor } }
    else if super.head.type == 'biaffine' then
      { scorer: { type: 'span_extractor', extractor: extractor, hidden_dim: 150, dropout: 0.2 } }
    else
      error 'A span extractor needs a biaffine or a two_stage model, not a %s.' % super.head.type,
}

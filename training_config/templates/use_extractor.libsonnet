// A mixin that puts a SpanExtractor in place of the two-stage pooling, or of the biaffine scorer.
function(extractor) {
  head+::
    if super.head.type == 'two_stage'
    then { classifier+: { extractor: extractor } }
    else { scorer: { type: 'span_extractor', extractor: extractor, hidden_dim: 150, dropout: 0.2 } },
}

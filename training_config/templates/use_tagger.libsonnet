// A mixin that puts one of AllenNLP's taggers in place of the span head.
function(tagger, scheme) {
  head:: { type: 'tagger', tagger: { type: tagger }, scheme: scheme },

  // What Li's recipes set for their own heads would handicap the baseline.
  threshold:: null,
  max_width:: null,
  validation_metric:: '+f1',
}

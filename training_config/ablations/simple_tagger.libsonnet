// AllenNLP's simple_tagger in place of the span head. On Li's recipes this is the BERT tagger.
{ head:: { type: 'tagger', tagger: { type: 'simple_tagger' }, scheme: 'BIO' } }

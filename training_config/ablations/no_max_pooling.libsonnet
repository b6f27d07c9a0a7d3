// Li, Table 6: a region's first word stands in for its maximum.
{ extractor:: { type: 'first_word' } }

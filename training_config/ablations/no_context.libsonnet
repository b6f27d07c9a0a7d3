// One sentence at a time, with no margin.
{ context:: false }

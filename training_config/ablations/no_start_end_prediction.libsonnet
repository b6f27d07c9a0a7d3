// Li, Table 6: no start and end heads in the second stage, so neither their loss nor their logits.
{ boundary_heads:: false }

// Li, section 4.2: the type loss also counts regions that largely overlap an entity.
{ overlap_weight:: 0.2 }

// Li, section 4.2: 64 dot-product heads and 128 features.
{ channels:: 2 }

// Li, Table 6: 16 dot-product heads and 32 features.
{ channels:: 0.5 }

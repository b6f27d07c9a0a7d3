// Li, Table 6: 8 dot-product heads and 16 features.
{ channels:: 0.25 }

// Li, Table 6: no random regions among the training regions.
{ random_negatives:: 0 }

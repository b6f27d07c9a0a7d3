// Yu et al.: no BiLSTM.
{ contextualizer:: null }

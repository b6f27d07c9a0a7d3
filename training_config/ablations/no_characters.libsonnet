// Yu et al.: no character CNN.
{ characters:: false }

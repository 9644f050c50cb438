"""Data and a shift make a split; a model fitted on it is a run."""

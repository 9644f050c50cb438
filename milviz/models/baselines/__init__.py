"""Methods that do not adapt, each tuned on the training bags alone."""

"""Documents and images → instances → features."""

"""Single cells, from AnnData and FCS files: a cell is an instance, and a sample is a bag."""

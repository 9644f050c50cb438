"""What the figures show of the graph methods: the numbers, with nothing drawn."""

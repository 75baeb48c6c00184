"""Which nodes make a model's output wrong."""

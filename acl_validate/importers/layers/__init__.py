"""What the readers of all model formats share: tensors, layers as cases, feeds, and the count of what was covered."""

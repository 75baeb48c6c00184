"""Layers from a torch module, through `torch.export`."""

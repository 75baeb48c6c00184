"""The nodes of a graph: how they are written, and the case that each one is."""

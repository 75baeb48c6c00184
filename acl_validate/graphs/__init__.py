"""Several operators as one case: the reference and bound of a graph, the stock patterns, and shrinking."""

"""The rules for LiteRT's built-in operators, a module for each family."""

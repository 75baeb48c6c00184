"""The rules for ATen's operators, a module for each family."""

"""Runs cases on a target in its own process, and explains what fails."""

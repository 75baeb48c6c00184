"""The pytest sessions that are under way in this process. The plugin imports this in every project, so it is tiny."""

configs: list[object] = []  # the innermost last

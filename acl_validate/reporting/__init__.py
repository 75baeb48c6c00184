"""Results in; tables, Markdown, JUnit, HTML, CSV and JSON out."""

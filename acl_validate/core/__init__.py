"""Values that every layer shares: dtypes, shapes, cases, results and errors."""

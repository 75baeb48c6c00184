"""check(): a kernel and its plain reference become an ordinary operator, a backend and a sweep."""

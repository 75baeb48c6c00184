"""Who is tested: the plug-in API, the process that serves a backend, and the bundled adapters."""

"""KernelBench's convention: one file has `Model`, `get_inputs` and `get_init_inputs`, and another `ModelNew`."""

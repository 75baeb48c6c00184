"""ggml's kernels, by family."""

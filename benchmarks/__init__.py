"""Every figure in docs/benchmarks.md comes from here. See python -m benchmarks --help."""

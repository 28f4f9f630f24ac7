"""The public benchmarks, downloaded from their makers on first use."""

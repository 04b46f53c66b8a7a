"""Measures us beside the peers. docs/benchmarks.md gives the method."""

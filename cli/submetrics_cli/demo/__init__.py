"""Made-up Claude Code sessions, for the demo, the tests and the benchmarks."""

"""Made-up Claude Code sessions, and a scratch home to play them in. The tests, benchmarks and demo use them."""

"""Three hosts on one machine, and the benchmarks that run on them."""

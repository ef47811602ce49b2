"""For each ready model, the weights of its heads and a description. `scd_hf.benchmark.build_ready` writes them."""

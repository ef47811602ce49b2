"""How the ready models are trained, and from what. `scd_hf.inference` loads them."""

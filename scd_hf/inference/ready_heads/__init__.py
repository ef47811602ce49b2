"""For each ready model, the weights of its heads and a description. The study `build-ready` writes them."""

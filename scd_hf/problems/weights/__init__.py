"""What the built-in sentence encoders learnt, and the examples that any other learns from."""

"""How files are written, named and checked, so that stored work is whole or absent."""

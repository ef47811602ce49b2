"""Model-labelled data: labels of public reviews, keyed by a hash of their text, and sentences of our own."""

"""The files of the labelling page."""

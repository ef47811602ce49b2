"""The parts of the page. A package, so that it is installed."""

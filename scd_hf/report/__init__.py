"""What customers say: tagged reviews in, one HTML page and its tables out. `report.py` has the chain of steps."""

"""What customers talk about: predictions in, one HTML page and its tables out."""

from scd_hf.report.page import render_page
from scd_hf.report.write import write_report

__all__ = ["render_page", "write_report"]

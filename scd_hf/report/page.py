"""Render a self-contained page from a template that extends `report/base.html.jinja`."""

from datetime import date
from decimal import ROUND_HALF_UP, Decimal
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined


def render_page(template: str, *, title: str, **context: Any) -> str:
    """Render `template`, a path under `scd_hf/`. Every value is escaped."""
    environment = Environment(
        loader=PackageLoader("scd_hf", ""),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(thousands="{:,}".format, percent=_percent, points=_points, counted=_counted, day=_day)
    environment.policies["json.dumps_kwargs"] = {"ensure_ascii": False, "separators": (",", ":")}
    return environment.get_template(template).render(title=title, **context)


def _percent(share: float) -> str:
    if 0 < share < 0.001:
        return "<0.1%"
    return _half_up(100 * share, 1 if 0 < share < 0.0995 else 0) + "%"


def _points(gap: float) -> str:
    if abs(gap) < 0.0005:
        return "0"
    return ("-" if gap < 0 else "+") + _half_up(abs(100 * gap), 1)


def _half_up(number: float, digits: int) -> str:
    """As the page's scripts and a spreadsheet round. Python would make 62 of 62.5, beside their 63."""
    return str(Decimal(float(number)).quantize(Decimal(10) ** -digits, ROUND_HALF_UP))


def _day(day: date) -> str:
    return f"{day.day} {day:%b %Y}"


def _counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"

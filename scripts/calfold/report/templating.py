"""The templates' environment."""

from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined, select_autoescape

from calfold.base.wording import amount, capital, count, labelled, printable, series
from calfold.results.wording import difference, fitted_scale

TEMPLATES = Path(__file__).with_name("templates")


def render(template: str, **context: object) -> str:
    """Fill in a template. Each value stays text: it is made printable, and in HTML it is escaped."""
    environment = Environment(
        loader=FileSystemLoader(TEMPLATES),
        autoescape=select_autoescape(["html"]),
        undefined=StrictUndefined,
        finalize=_printable_unless_markup,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
    for function in (amount, capital, count, difference, fitted_scale, labelled, series):
        environment.globals[function.__name__] = function
    return environment.get_template(template).render(context)


def _printable_unless_markup(value: object) -> object:
    # Not isinstance: Markup is a kind of str, and must keep its line breaks.
    return printable(value) if type(value) is str else value

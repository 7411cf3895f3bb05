"""The HTML page: one file, with no script and nothing to fetch."""

import base64
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup
from matplotlib.figure import Figure

from mvgc.report.explanation.clusters import percent
from mvgc.report.markup import printable
from mvgc.report.plots.drawing import HEIGHT, cluster_colour, encode


def render(template: str, **content: Any) -> str:
    environment = Environment(
        loader=PackageLoader("mvgc.report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        finalize=lambda value: value if isinstance(value, Markup) else printable(value),
    )
    environment.filters |= {"image": _image, "colour": cluster_colour, "percent": percent}
    environment.tests["wide"] = lambda figure: figure.get_figwidth() >= 2 * HEIGHT
    return environment.get_template(template).render(content)


def _image(figure: Figure) -> str:
    return f"data:image/svg+xml;base64,{base64.b64encode(encode(figure, 'svg')).decode()}"

"""Log a report's comparison table and plots as one W&B run."""

import io
import os
from pathlib import Path
from typing import Any

from PIL import Image

from mvgc.experiment.tracking import tolerated, wandb_run
from mvgc.report.contents import Report
from mvgc.report.plots.drawing import encode


def log_summary(report: Report, folder: Path, group: str, project: str | None, per_node: bool) -> None:
    """Ids, folders and error messages stay on this machine, and so do plots of nodes unless `per_node`."""
    import wandb

    options: dict[str, Any] = {
        "group": group,
        "name": f"{group}-summary",
        "job_type": "summary",
        "tags": ["summary"],
    }
    project = project or os.environ.get("WANDB_PROJECT", "mvgc")
    with wandb_run(folder, project=project, **options) as run, tolerated():
        if run is None:
            return
        table = report.comparison.drop(columns="runs").astype(object)
        images = {
            f"{plots.title}/{number}": wandb.Image(
                Image.open(io.BytesIO(encode(figure, "png"))), caption=caption
            )
            for plots in report.plots
            if per_node or not plots.per_node
            for number, (caption, figure) in enumerate(plots.figures, start=1)
        }
        run.log({"comparison": wandb.Table(dataframe=table.where(table.notna(), None))} | images)

"""Finds what is typical of a text: `python -m pipelines.keywords TARGET [REFERENCE]`."""

from typing import TYPE_CHECKING

from pipelines.cli import flags
from pipelines.cli.main import execute

if TYPE_CHECKING:
    from apache_beam import PCollection

    from pipelines.job import Job


def score_keywords(job: "Job") -> "PCollection":
    # Beam takes a while to import, which --help should not wait for.
    from transforms import ReadCounts, ScoreKeywords
    from transforms.model.errors import require
    from transforms.results.sums import Sum

    paths = job.request.inputs
    require(len(paths) <= 2, "name a target and a reference, and an output with --output")
    sums = [Sum.of(path) for path in paths]
    pipeline = job.start_pipeline([part for each in sums for part in each.parts])

    target, *reference = (
        pipeline
        | f"Read{side}"
        >> ReadCounts(each, packed=True, workers=job.workers, progress=job.progress(side))
        for side, each in zip(("Target", "Reference"), sums, strict=False)
    )
    return target | ScoreKeywords(*reference, zeros=job.keeps_zeros, partitions=job.partitions)


def main() -> None:
    execute(flags.keywords_parser(), score_keywords)


if __name__ == "__main__":
    main()

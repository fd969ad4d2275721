"""Adds up earlier results: `python -m pipelines.merge DIR... --output DIR`."""

from typing import TYPE_CHECKING

from pipelines.cli import flags
from pipelines.cli.main import execute

if TYPE_CHECKING:
    from apache_beam import PCollection

    from pipelines.job import Job


def merge_counts(job: "Job") -> "PCollection":
    # Beam takes a while to import, which --help should not wait for.
    from transforms import CountPerElement, ReadCounts

    results = job.open_results()
    pipeline = job.start_pipeline(results.parts)

    rows = pipeline | ReadCounts(
        results,
        packed=True,
        ungroup=job.request.ungroup,
        only=job.lists.phrases(),
        zeros=job.keeps_zeros,
        workers=job.workers,
        progress=job.progress(),
    )
    return rows | CountPerElement(partitions=job.partitions)


def main() -> None:
    execute(flags.merge_parser(), merge_counts)


if __name__ == "__main__":
    main()

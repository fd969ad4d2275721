"""Finds the words that belong together: `python -m pipelines.collocations RESULT`."""

from typing import TYPE_CHECKING

from pipelines.cli import flags
from pipelines.cli.main import execute

if TYPE_CHECKING:
    from apache_beam import PCollection

    from pipelines.job import Job


def score_collocations(job: "Job") -> "PCollection":
    # Beam takes a while to import, which --help should not wait for.
    from transforms import ReadCounts, ScoreCollocations

    results = job.open_results()
    pipeline = job.start_pipeline(results.parts)

    pairs = pipeline | ReadCounts(
        results, packed=True, workers=job.workers, progress=job.progress()
    )
    return pairs | ScoreCollocations(partitions=job.partitions)


def main() -> None:
    execute(flags.collocations_parser(), score_collocations)


if __name__ == "__main__":
    main()

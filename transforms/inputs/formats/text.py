"""Plain text."""

from collections.abc import Iterator

from transforms.inputs import paragraphs
from transforms.inputs.batches import Lines
from transforms.inputs.formats.base import InputFormat, Scan
from transforms.inputs.wrapped_prose import SAMPLE_BYTES, is_read_by_paragraph
from transforms.storage.streams import Peeked


class PlainText(InputFormat):
    has_fields = False

    def read(self, scan: Scan) -> Iterator[Lines]:
        # Without `whole_lines`, the caller counts single words and ignores documents.
        document = scan.decoder.reading.document if scan.whole_lines else "line"
        with scan.open() as (start, stream):
            sample = b""
            if document == "auto" and start:  # Every range of a file decides from the same sample.
                sample = scan.head(SAMPLE_BYTES)
            elif document == "auto":
                stream = Peeked(stream, SAMPLE_BYTES)
                sample = stream.head
            by_paragraph = is_read_by_paragraph(document, scan.source.suffix, sample)
            scan.decoder.totals.paragraph_files += by_paragraph and not start
            blocks = (
                scan.decoder.valid(block, scan.name, offset)
                for offset, block in scan.cut_stream(start, stream, scan.cut, by_paragraph)
            )
            yield from paragraphs.split_blocks(blocks) if by_paragraph else map(Lines, blocks)

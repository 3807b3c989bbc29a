"""`cachelint pull`: a window of a log, streamed into Parquet with the standard columns."""

from collections.abc import Sequence
from contextlib import ExitStack
from typing import BinaryIO

import pyarrow.parquet

from cachelint.log.source import Coverage, LogSource


def pull(source: LogSource, output: BinaryIO, keep: Sequence[str] = ()) -> tuple[Coverage, int]:
    """Gives the number of earlier misses too, which are written as possible origins."""
    source.columns.require("cache_hit")
    requests = hits = earlier = 0
    writer = None
    with ExitStack() as stack:
        for batch in source.batches(keep):
            selected = batch.filter("selected")
            requests += len(selected)
            hits += int(selected["cache_hit"].sum())
            earlier += len(batch) - len(selected)
            table = (
                batch.drop("selected").rename(lambda name: name.removeprefix("column:")).to_arrow()
            )
            writer = writer or stack.enter_context(
                pyarrow.parquet.ParquetWriter(output, table.schema, compression="zstd")
            )
            writer.write_table(table)
    if not requests:
        raise source.nothing_to_check(0)
    return source.coverage(requests, hits), earlier

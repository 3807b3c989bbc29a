"""A log in files."""

from collections.abc import Mapping, Sequence

from cachelint.errors import NoEvidenceError
from cachelint.log.coverage import LeftOut
from cachelint.log.files.errors import reading
from cachelint.log.files.find_files import find_files
from cachelint.log.files.frame_source import FrameSource
from cachelint.log.files.inputs import STANDARD_INPUT, Input, open_inputs, standard_input
from cachelint.log.files.places import PLACE
from cachelint.log.files.rows import Rows, nothing_readable
from cachelint.log.files.tables import scan_tables
from cachelint.log.schema.columns import Columns
from cachelint.log.schema.fields import FIELDS
from cachelint.log.schema.gateway import known_headers
from cachelint.log.source import Selection
from cachelint.log.unreadable import Unreadable


class FileSource(FrameSource):
    def __init__(
        self,
        patterns: Sequence[str],
        mapping: Mapping[str, str],
        selection: Selection,
        gateway: str | None = None,
    ) -> None:
        name = ", ".join("standard input" if each == STANDARD_INPUT else each for each in patterns)
        unreadable, left_out = Unreadable(), LeftOut()
        headers = [*FIELDS, *known_headers(), *mapping.values()]
        with reading(name):
            # They hold open the copies of pipes.
            self._inputs = self._opened(patterns, headers, left_out)
            scan = scan_tables(self._inputs, headers, unreadable, may_be_cut=True)
            as_logged = scan.drop(PLACE, strict=False)
            present = as_logged.collect_schema().names()
        if unreadable.rows and not present:
            raise nothing_readable(name, unreadable)
        if not present:
            raise NoEvidenceError(f"{name} is empty, so nothing was checked.")
        columns = Columns(name, present, mapping, gateway, lambda: as_logged)
        super().__init__(name, columns, selection)
        self.unreadable, self.left_out = unreadable, left_out
        self._rows = Rows(scan, self.columns, unreadable, left_out)

    @property
    def rows(self) -> Rows:
        return self._rows

    def _opened(
        self, patterns: Sequence[str], headers: Sequence[str], left_out: LeftOut
    ) -> list[Input]:
        urls = [each for each in patterns if "://" in each]
        local = [each for each in patterns if each not in (*urls, STANDARD_INPUT)]
        self.paths = find_files(local, headers, left_out)
        inputs = [*open_inputs(self.paths), *(Input(url, url) for url in urls)]
        return [*inputs, standard_input()] if STANDARD_INPUT in patterns else inputs

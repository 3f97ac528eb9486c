"""Telling which service's export a JSON file is."""

from typing import Any

from .._source import Source
from ._discord import DISCORD
from ._post import Export
from ._reddit import REDDIT
from ._telegram import TELEGRAM
from ._x import X_API
from ._x_archive import X_ARCHIVE


def find_export(first_values: list[Any], source: Source) -> Export | None:
    """Return the export that a file's first values belong to, if any."""
    for export in (REDDIT, DISCORD, TELEGRAM, X_ARCHIVE, X_API):
        if any(map(export.matches, first_values)):
            # Dumps of many gigabytes are known to hold a few broken lines, and cannot be mended.
            source.options.skip_broken |= export is REDDIT
            return export
    return None

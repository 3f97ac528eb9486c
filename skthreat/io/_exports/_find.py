"""Telling which service's export a JSON file is."""

from typing import Any

from .._source import Source
from ._bluesky import BLUESKY
from ._discord import DISCORD
from ._mastodon import MASTODON, OUTBOX
from ._post import Export
from ._reddit import REDDIT
from ._telegram import TELEGRAM
from ._x import X_API
from ._x_archive import X_ARCHIVE


def find_export(first_values: list[Any], source: Source) -> Export | None:
    """Return the export that a file's first values belong to, if any."""
    # Whoever names a field, such as a profile's description, wants events of every kind.
    events = (BLUESKY,) if source.options.text_column is None else ()
    for export in (REDDIT, DISCORD, TELEGRAM, X_ARCHIVE, X_API, MASTODON, OUTBOX, *events):
        if any(map(export.matches, first_values)):
            # Dumps of many gigabytes are known to hold a few broken lines, and cannot be mended.
            source.options.skip_broken |= export is REDDIT
            return export
    return None

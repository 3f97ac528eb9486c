"""The sizes past which a file is refused. All are far above real use."""

MAX_POST_LENGTH = 1_000_000  # Characters, in a post or any CSV cell. Reddit allows 40,000.
MAX_LINE_LENGTH = 32_000_000  # Characters. A line of twarc's output holds 500 posts.
MAX_DOCUMENT_SIZE = 500_000_000  # Characters or bytes of what cannot be read in pieces.
MAX_JSON_DEPTH = 100
MAX_COLUMNS = 2_000

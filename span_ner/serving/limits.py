"""The server's default limits. The command line reads them without importing FastAPI."""

MAX_BODY_BYTES = 5_000_000  # a long novel is about 3 MB
MAX_REQUESTS = 256  # small ones in progress, and as many large ones
WAITING_BODIES = 8  # large requests in progress may add up to this many of the largest

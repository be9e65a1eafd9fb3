"""A model as an HTTP server and a Wyoming service, and what one request may ask of it.

Its libraries are the `server` and `wyoming` extras.
"""

MAX_BODY = 1 << 20
"""In bytes, unless the server is started with another size."""
MAX_BATCH = 1_000
MAX_READINGS = 100
STOP_SECONDS = 30
"""How long open requests have to finish once the server is told to stop."""

"""A model as an HTTP server and a Wyoming service. Its libraries are the `server` and `wyoming` extras."""

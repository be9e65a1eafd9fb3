"""The files that recognisers write, one module a format. `catalogue` lists them."""

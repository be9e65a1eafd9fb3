"""Requests to parse and their answers, as the command line and the server share them."""

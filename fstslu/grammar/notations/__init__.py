"""A reader for each notation. All of them fill one `Syntax`."""

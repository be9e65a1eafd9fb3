"""The inspector: what a model makes of one input, as JSON data and as a page that shows that data."""

from fstslu.inspector.data import inspect
from fstslu.inspector.page import inspection_page

__all__ = ["inspect", "inspection_page"]

"""Tools for a grammar's author: checking it, explaining a match or its lack, and measuring its coverage."""

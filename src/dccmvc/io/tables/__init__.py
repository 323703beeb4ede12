"""From a table's cells to its header, IDs and columns."""

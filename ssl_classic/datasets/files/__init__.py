"""People's files: bytes -> a grid of cells -> the table in it -> typed columns, and back."""

"""The textbook methods, grouped by what they assume about the data."""

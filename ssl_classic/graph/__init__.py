"""Points in, sparse arrays out."""

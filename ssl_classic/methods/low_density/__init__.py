"""Low-density separation: the class boundary avoids the data."""

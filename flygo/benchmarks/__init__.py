"""The measurements of `flygo bench`."""

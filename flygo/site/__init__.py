"""Exports flies as a static site, in which the browser simulates them. docs/site.md describes the files."""

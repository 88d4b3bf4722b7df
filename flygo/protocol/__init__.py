"""The messages between session, server and page."""

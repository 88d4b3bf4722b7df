"""Clients and servers of external engine protocols."""

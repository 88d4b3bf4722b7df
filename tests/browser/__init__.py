"""Tests of the built page in Chromium. This is a package so that its fixtures end with its last test."""

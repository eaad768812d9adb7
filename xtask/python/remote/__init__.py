"""Checks of reading over HTTP and S3, and of reference sets. Every server and client stays on loopback."""

"""Providers' bodies, turned into one canonical request and answer."""

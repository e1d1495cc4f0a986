"""Threads, processes and progress. Nothing here knows of statistics."""

"""What a fit expects of given rows."""

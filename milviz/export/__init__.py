"""A run as a file, a report, a script or a link."""

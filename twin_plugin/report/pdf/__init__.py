"""`report.pdf`."""

"""NumPy's side of the differential test and of the check of large archives."""

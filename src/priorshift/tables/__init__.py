"""Files and data frames to arrays, and results to files."""

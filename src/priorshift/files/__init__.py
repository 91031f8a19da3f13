"""Reading and writing files. Internal."""

"""What a correction found, for people: in words, as scores against labels, and as a page."""

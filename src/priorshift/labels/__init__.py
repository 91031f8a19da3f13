"""What a few known labels of the target add: the same model, given more evidence."""

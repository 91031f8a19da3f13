"""What every study does with its design's samples: split, fit, draw, weigh, score and aggregate."""

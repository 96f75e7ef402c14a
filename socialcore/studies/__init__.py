"""Studies: rating tables, their match to images, the public studies and the demo."""

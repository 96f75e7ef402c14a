"""From aligned faces to feature vectors."""

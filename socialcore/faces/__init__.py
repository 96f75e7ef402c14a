"""From image bytes to a face in one fixed frame: decode, detect, landmark, align."""

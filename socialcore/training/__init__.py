"""Training and comparing networks: Siamese, landmarks, the layer sweep and fine-tuning."""

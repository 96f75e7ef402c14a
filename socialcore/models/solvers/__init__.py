"""The regressions: arrays in, arrays out."""

"""Splits, solvers and scores: arrays in, arrays out."""

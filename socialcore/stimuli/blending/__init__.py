"""Averages, morphs, transforms and matched stimuli, made from the user's photos alone."""

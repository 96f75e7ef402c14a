"""One module a rule file, with one function a rule. Heavy imports stay inside the functions."""

"""The workflow's jobs: one function a rule, files in and files out.

A rule's named inputs, outputs and params are the function's keyword arguments, converted to
their annotated types.
"""

# The visualisation at a size for tests.
visualisation:
  units: 1
  steps: 4
  average_of: 8

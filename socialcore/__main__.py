"""`python -m socialcore`."""

from socialcore.cli import main

main()

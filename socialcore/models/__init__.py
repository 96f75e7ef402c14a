"""Models: how one is fitted and scored, what it holds and says, its file, and the shipped ones."""

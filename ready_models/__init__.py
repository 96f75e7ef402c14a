"""Making the models that the package ships. It needs a clone, and is not part of the wheel."""

"""Rating files: `propose` guesses settings, `answers` obeys them, `checks` judges the values."""

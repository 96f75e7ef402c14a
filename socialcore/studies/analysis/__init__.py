"""How far a study's results can be trusted: tables in, tables out, and nothing is drawn."""

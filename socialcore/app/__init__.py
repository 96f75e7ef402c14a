"""The page that `socialcore app` opens. It calls only the public API."""

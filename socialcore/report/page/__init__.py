"""The HTML. It has a folder of its own so that editing the template reruns the report alone."""

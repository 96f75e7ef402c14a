"""The demo study: faces drawn from known parameters, and simulated raters."""

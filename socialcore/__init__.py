"""Learn the first impressions that raters form of faces."""

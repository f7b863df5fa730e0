"""Settings, routes, middleware and the `bankocr` command."""

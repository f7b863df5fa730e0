"""Turn a scanner's text into digits and report lines. This package needs no Django."""

"""From a scanner's text to digits and report lines. It needs no Django."""

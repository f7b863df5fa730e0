"""The evidence pack: a zip that explains every line of one report. It needs no Django."""

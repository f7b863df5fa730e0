"""The words for stored facts. They are made when they are shown, so they can change."""

"""What the bank holds: downloads, the export, and reports that did not arrive."""

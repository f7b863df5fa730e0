"""From a scanner file to a batch, and alerts about files that did not become one."""

"""The cheque repair desk."""

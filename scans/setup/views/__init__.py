"""The pages of Settings, and the steps on a day that belong with them."""

"""The pages of approval, and of a bundle's count."""

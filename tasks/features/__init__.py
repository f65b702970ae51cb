"""Find local features in a picture and describe them."""

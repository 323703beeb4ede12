"""One reader for each format. ``registry`` lists them."""

"""Dense SIFT, bags of words, spatial pyramids and their kernel."""

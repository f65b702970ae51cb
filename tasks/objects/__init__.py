"""Models of objects: eigenfaces and constellations."""

"""Results for each keyframe that are stored in the index: encodings, topics, maps and clusters."""

"""Find keyframes that are copies of each other, from what the index keeps of them."""

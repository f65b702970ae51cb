"""Find copies among keyframes."""

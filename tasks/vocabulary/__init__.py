"""Turn descriptors into words and signatures, and learn the words."""

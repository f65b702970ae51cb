"""The stages of the task graph; each wires tasks to the store."""

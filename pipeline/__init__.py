"""Everything that schedules, stores or talks to people."""

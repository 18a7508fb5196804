"""This door's log: recording events, reading and verifying them, and dropping old ones."""

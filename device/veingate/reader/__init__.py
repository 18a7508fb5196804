"""The reader process: it lights, photographs and identifies fingers, and never sees the relay."""

"""What doors can share: people, their fingers and the rules, with one feed of their changes."""

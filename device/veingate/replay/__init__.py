"""`veingate replay`: what the reader made of a recording, stage by stage, in pictures."""

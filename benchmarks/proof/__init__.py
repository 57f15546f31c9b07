"""How often the proof stops a real commit, and how often it stops that commit's lazy twins."""

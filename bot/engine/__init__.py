"""The engine: it applies transitions, stores them, and runs the jobs that follow, also after a crash."""

"""What the team's own people would do, and the seal that keeps them from seeing the answers first."""

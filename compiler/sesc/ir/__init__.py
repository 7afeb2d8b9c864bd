"""What the sentences say (families, behaviours) and what they elaborate to (networks)."""

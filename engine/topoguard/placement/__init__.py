"""Can this gang be placed on these nodes? Kubernetes' rules, and a scheduler's as options."""

"""Events to meaning: the surface, rows, hidden spans, weights and problems. Pure."""

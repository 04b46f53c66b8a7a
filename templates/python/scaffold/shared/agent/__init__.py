"""An agent that speaks A2A."""

"""Sample sessions, and a throw-away host with a stand-in model."""

"""A new session with the context of an old one, mended so that DSH opens it."""

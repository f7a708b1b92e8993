"""The kinds of edit. Each plans, names and stores itself in one class; registry.py lists them."""

"""A plan to a running DSH: the bridge, its installer, and the routes of two other plugins."""

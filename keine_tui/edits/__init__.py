"""From what a user intends to typed changes, from those to the host's events, and the queue that holds them."""

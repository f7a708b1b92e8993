"""How a load rule fails."""


class Broken(Exception):
    """Its text completes the sentence "The event ..."."""

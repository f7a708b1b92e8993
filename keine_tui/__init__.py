"""keine: a terminal editor for the sessions of DeepSeek Harness."""

__version__ = "0.2.0"

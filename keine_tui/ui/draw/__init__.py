"""Layout as pure functions: from a value and a width to styled lines. Nothing here imports Textual."""

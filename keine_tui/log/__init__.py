"""Files to events: the home, frames, generations and attachments. Reads only."""

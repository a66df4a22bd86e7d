"""What a setting is, and how settings are written in a link."""

"""Work that outlasts a fit: edits, and analyses that are kept."""

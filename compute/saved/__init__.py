"""Work that outlasts a fit: edits, autosave, the .deck file, and labelling new rows."""

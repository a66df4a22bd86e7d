"""What surrounds every page: the header, the controls and a lesson's bar."""

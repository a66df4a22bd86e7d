"""The web server: requests, who may make them, and drawing a page for an address."""

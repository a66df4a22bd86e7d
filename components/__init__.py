"""The parts that pages are made of, and the web server around them."""

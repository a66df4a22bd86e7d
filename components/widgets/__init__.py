"""Small pieces of a page: buttons, messages, tables and thumbnails."""

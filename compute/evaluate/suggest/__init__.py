"""Suggested clusterings, chosen without labels. docs/suggestions.md explains the rule."""

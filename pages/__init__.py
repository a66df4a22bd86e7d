"""The pages, in the order of the navigation. A new one is a file in this folder and an entry here."""

from pages import explore

PAGES = tuple(module.PAGE for module in (explore,))

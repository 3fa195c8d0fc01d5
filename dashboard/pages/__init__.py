"""One module for each page. A page is a function from a Request to a Page."""

"""The server behind the page on which a discovery is judged."""

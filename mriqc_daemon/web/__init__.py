"""The review pages and the HTTP server."""

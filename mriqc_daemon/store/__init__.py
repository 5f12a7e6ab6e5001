"""The data directory: the database, every SQL statement, and the received files."""

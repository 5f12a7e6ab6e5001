"""The three networks, their training and their scores. Torch stays here."""

"""How well verdicts agree with a site's own labels."""

"""How long facts last."""

"""Has a model label votes with the operator's topics, and lets admins correct it."""

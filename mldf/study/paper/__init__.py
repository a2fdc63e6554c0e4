"""What a study says about the MLDF paper: whether its figures reproduce, and its claims hold."""

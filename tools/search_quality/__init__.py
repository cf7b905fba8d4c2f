"""How good a search is for the training that it spends, on look-up tables and a simulated clock."""

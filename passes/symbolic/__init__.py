"""Integer arithmetic on unknowns: linear forms, and what follows from facts about them."""

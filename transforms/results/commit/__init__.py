"""How a finished result takes the output's place, whatever is killed or runs twice meanwhile."""

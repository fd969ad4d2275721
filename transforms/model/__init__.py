"""What a count is: its specification, its rows, its totals and its errors."""

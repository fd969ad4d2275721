"""What the public transforms are built from: their handle on the graph, and shared steps."""

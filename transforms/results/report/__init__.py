"""One self-contained HTML page about a result, made from bounded aggregates."""

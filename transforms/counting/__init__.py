"""From text to counted terms: the packed elements, the tallies, the tokenizers and the kernel."""

"""The compiled core: find spans, count them, sort and merge. It knows bytes, not Beam or words."""

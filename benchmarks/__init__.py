"""Times us beside other tools on the same work: `make bench`."""

"""One brain on several machines, through git, and destroying an item on all of them."""

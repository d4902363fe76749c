"""Tables as people save them, and as zfd writes them."""

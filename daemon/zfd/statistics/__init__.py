"""Groups of fish, and the tests, tables and plots that compare them."""

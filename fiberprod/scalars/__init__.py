"""The fields that entries lie in, and arrays over them."""

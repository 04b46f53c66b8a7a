"""One suite for all four clients, each run by a small driver program."""

"""Tests that call the agent in this process."""

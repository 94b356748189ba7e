"""A rendered flight round a cracked pier, with its IFC model and its truth, for the demo and the tests."""

"""The deliverables. Each is a function of the record, and computes no figure of its own."""

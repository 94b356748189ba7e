"""Cracks and their look-alikes, painted onto real surfaces: the labelled sets have too little of both."""

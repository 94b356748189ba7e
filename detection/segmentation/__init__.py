"""Photo to crack probability: the network, its weights and tiled inference."""

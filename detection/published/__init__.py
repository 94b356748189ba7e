"""Four published methods, which train, score and run beside the default detector."""

"""Where the photos could have shown a crack, how fine a one, and where to photograph again."""

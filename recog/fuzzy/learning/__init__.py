"""Learning rules from labelled rows, and tuning written ones to them."""

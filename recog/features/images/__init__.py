"""From pictures to features: reading, cleaning, splitting scenes and measuring shapes."""

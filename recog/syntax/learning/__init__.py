"""Learning stochastic grammars from labelled strings."""

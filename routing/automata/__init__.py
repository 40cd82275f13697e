"""Learning automata, their environments and their exact theory. Knows no graphs."""

"""What another policy would have served, and whether any threshold would have helped."""

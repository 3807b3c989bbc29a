"""One thin file a command. Imports that cost time wait until a command runs."""

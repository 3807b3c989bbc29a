"""What can be told about a text without a model."""

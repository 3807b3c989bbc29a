"""The templates of a log, and the parts that they split a request into."""

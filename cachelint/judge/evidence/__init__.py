"""What the log's own answers show. Every miss is a request with the answer that it really got."""

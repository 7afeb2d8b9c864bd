"""What the runs so far say about the response: its trend, its hills and its noisy bands."""

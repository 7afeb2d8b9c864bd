"""What a loaded .ses file can do, one class for each kind of model."""

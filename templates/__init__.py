"""The Jinja templates, one folder for each kind of output."""

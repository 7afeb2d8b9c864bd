"""The Parallel DEVS kernel that generated models run on."""

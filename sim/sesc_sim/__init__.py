"""What runs models: the DEVS kernel, the bridges to HDL simulators, and the search engine."""

"""Tree ensembles: their IR, their meaning, and their fused hardware."""

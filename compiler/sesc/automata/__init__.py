"""Acceptors and generators: their IR, their algorithms, and their fused hardware."""

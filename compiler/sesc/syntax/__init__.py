"""Text to sentences to IR. No Lark object leaves this package."""

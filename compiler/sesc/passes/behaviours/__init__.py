"""Scripts to typed behaviours: names, types, ranges and rounding are all settled here."""

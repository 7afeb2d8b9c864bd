"""A small netlist whose nets know their value ranges, and its Verilog."""

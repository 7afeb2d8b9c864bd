"""Bridges to Verilator, Icarus and Yosys. Each takes Verilog as a mapping of file name to text."""

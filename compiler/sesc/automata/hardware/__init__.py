"""An acceptor as a circuit that takes several bytes a cycle, with no determinising."""

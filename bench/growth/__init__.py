"""How each feature's cost grows from a usual input to one ten times its size, through each interface."""

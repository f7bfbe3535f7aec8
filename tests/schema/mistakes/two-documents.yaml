monitors: {}
--- #! a second document
tests: {}

monitors:
	a: {ping: a} #! indented with a tab

"""What a company's customers see: components, incidents and maintenance, and how they are told."""

"""From the text of a formula to a parsed model whose expressions evaluate themselves."""

"""From a formula's terms to standardised columns, and back to the user's units."""

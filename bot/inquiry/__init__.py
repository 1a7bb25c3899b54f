"""Ask the Host: a person's question about a roundtable, and the Host's checked answer."""

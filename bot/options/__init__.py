"""The options that a roundtable chooses among: who chose which, and how they compare."""

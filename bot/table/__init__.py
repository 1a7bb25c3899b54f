"""The state of a roundtable, the actions that people can take, and the transitions that change it."""

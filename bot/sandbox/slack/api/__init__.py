"""The Web API: one module for each family of methods, behind one gateway."""

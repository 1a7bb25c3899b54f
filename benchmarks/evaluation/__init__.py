"""`make eval`: cases whose points are known, run through `roundtable ask` and scored by code."""

"""App Home and `/roundtable list`: what one person may see of the roundtables, and how it is drawn."""

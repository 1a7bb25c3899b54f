"""`roundtable doctor`: try every part of the set-up for real, and say how to mend what fails."""

"""`roundtable doctor`: try every part of the set-up for real, and say how to mend what fails."""

from bot.doctor.channel import examine_channel
from bot.doctor.checks import examine

__all__ = ["examine", "examine_channel"]

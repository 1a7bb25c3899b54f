"""What the seats get of a table that is too large to send, whichever format it came in.

`layout` and `totals` tell the data from its titles, header and total rows. `statistics` describes each column
over all of the data, `digest` gathers both with rows drawn evenly, and `shortener` fits that to the room.
"""

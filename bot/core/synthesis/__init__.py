"""The Host's synthesis: its stored form, reading the Host's reply, and checking its quotations."""

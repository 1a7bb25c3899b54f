"""The `roundtable` command. Each command imports what it needs when it runs, which keeps `--help` quick."""

"""Migrations: functions that turn the JSON of one stored format into the JSON of the next."""

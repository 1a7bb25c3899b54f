"""Spreadsheets and other tables.

`xlsx`, `xls` and `ods` each load their format into a `Workbook`, which writes what a person sees of it. For a table
that is too large to send, `layout` tells the data from its titles, header and totals, and `digest` puts
`column_statistics` and a sample of its rows in its place.
"""

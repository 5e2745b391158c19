"""Many logs from many hosts, as one row for each distinct problem.

`plan` cuts the input into tasks, `work` turns a task into events, `ledger` holds the events, and
`summary` makes rows of them.
"""

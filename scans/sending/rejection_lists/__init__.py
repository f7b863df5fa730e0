"""The bank's list of what it would not post: read it, show what it matches, and record that.

Banks write such lists in many ways, so no format is assumed. `reading` splits the list into rows of
cells. `columns` and `reasons` propose which column holds what. `preview` matches each row with a
line that was sent, and groups the rows by what the bank said. A person ticks the groups that mean a
rejection, and `recording` stores those.

A *row* belongs to the bank's list, and a *line* belongs to a file that the desk sent. Where a cell
or a column holds "the line", it holds the cheque's position. An *account* is an account number. A
*part* is the rows under one heading. What the bank *said* of a row is its reason or its result.
"""

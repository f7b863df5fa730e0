"""The bank's list of what it would not post: read it, show what it matches, and record that.

Banks write such lists in many ways, so no format is assumed. `reading` splits the list into rows of
cells. `columns` and `reasons` propose which column holds what. `preview` matches each row with a
line that was sent, and groups the rows by what the bank said. A person ticks the groups that mean a
rejection, and `recording` stores those.
"""

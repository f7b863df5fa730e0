"""Every change of state.

A function here takes the acting person, checks their right, changes the state and writes the
audit event in one short transaction. Views, admin and commands have no rules of their own.
"""

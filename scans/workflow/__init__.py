"""Every change of state, and every rule about who may do what.

A function here takes the acting person, checks their right, changes the state and records the
event in one short transaction. Views, admin and commands have no rules of their own.
"""

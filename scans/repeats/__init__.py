"""Find cheques that were scanned twice, so that the bank gets each of them once.

A *repeat* is a group of such cheques, and each one's earlier scan is its *twin*. `finding` looks
for repeats, with `search` and `jams`. `pairing` and `comparing` work out how a stored repeat stands
now. `twins` sets second scans aside, and `disagreements` lists scans that contradict each other.

*Here* and *ours* refer to the batch that is being looked at, and *there* and *theirs* to the other
batch. A *position* counts a batch's cheques from 1, and an *index* counts them from 0. A scan is
*ruined* if it gives no number, and *firm* if its number was decided, read clean, or is sure.
"""

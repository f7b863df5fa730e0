"""Work out how likely each account number is, given a cheque's scan. This needs no Django.

A number's score is its *likelihood* times its *weight*. The likelihood is the chance that the
scanner turns the number into the strokes that were seen (`rates`, `bursts`). The weight says how
much the register and earlier cheques favour the number (`prior`, `history`). `lessons` learns both
for a batch, and `candidates` divides each score by the total of all scores to get a probability.

A *place* is one of a number's nine digits, counted from 0. A *cell* holds the strokes that were
seen at one place. "By cheque and place" gives the axes of an array, in order.
"""

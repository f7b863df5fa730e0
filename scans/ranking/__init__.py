"""Work out how likely each account number is, given a cheque's scan. This needs no Django.

A number's score is its *likelihood* times its *weight*. The likelihood is the chance that the
scanner turns the number into the strokes that were seen (`rates`, `bursts`). The weight says how
much the register and earlier cheques favour the number (`prior`, `history`). `lessons` learns the
likelihoods and the weights for a batch. A cheque's *total* is the sum of the scores of all its
possible numbers. `candidates` divides each score by that total to get a probability.

A *place* is one of a number's nine digits, counted from 0. A *cell* holds the strokes that were
seen at one place. A *beginning* is the first few digits of a number. A scan *reads clean* if all
its digits are legible and pass the checksum. A number is *listed* if it is in the register.

A phrase such as "by cheque and place" gives the axes of an array, in order.
"""

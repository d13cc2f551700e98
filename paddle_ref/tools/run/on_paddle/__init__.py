"""``paddle-ref run --engine paddle``: the same report, from the kernels that real Paddle launches.

``host`` runs the script in a process of its own, which ``process`` starts and watches. ``log``
reads what Paddle logs there, and ``report`` checks each launch against the card's list.
"""

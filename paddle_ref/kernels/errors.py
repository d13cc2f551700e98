"""The classes of rounding error. An op names its classes in its decorator, and the replay
tolerances depend on them.
"""

# These add up many terms, in an order of the device's choosing.
SUMS: set[str] = set()
# Their usual formulas hold a term like `1 - y`, so a tiny result has the error of a result near 1.
SATURATING: set[str] = set()
# Their weights are fractions of pixel positions, which round more the larger the image is.
RESAMPLING: set[str] = set()
# These choose by comparing their inputs. They are discontinuous at a tie, so an error in them
# cannot be explained by perturbing the inputs.
CHOOSING: set[str] = set()
# These add a small step to a large weight.
UPDATES: set[str] = set()

ERROR_CLASSES = (SUMS, SATURATING, RESAMPLING, CHOOSING, UPDATES)

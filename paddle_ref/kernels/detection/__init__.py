"""The kernels of object detection. A box is ``(left, top, right, bottom)``.

Some models count the right and the bottom pixel as a part of the box. Then ``border`` is 1, and
the width is ``right - left + 1``. Otherwise ``border`` is 0.
"""

from paddle_ref.kernels.detection import boxes, proposals, regions, suppression

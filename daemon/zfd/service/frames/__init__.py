"""The capture process, and the frames' way from it to a tracker."""

"""`zfd batch`: a folder of videos to recordings, side by side, and then to one analysis."""

"""One module for each place that alerts go to."""

"""One module for each place that posts come from."""

"""Displays in scikit-learn's style. matplotlib is imported only when one is drawn."""

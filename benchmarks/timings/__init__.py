"""Every estimator, function and command at every size, beside its peers; see docs/speed.md.

Each subject is timed in a new process, so these modules import libraries as late as they can.
"""

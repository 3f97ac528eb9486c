"""Sphinx's settings. The build needs no network, and the pages load nothing from outside."""

import inspect
from importlib.metadata import version as installed_version

project = "skthreat"
copyright = "The skthreat developers. MIT licence"
release = installed_version(project)

extensions = ["myst_parser", "numpydoc", "sphinx.ext.autodoc", "sphinx.ext.autosummary"]
exclude_patterns = ["_templates"]
templates_path = ["_templates"]
myst_heading_anchors = 3
smartquotes = False  # It would turn the two hyphens of a flag into a dash.

default_role = "py:obj"
autodoc_member_order = "groupwise"
autodoc_typehints = "none"  # The docstrings give the types in words.
numpydoc_show_class_members = False
numpydoc_class_members_toctree = False
toc_object_entries_show_parents = "hide"

html_theme = "furo"
html_title = f"skthreat {release}"
html_static_path = ["_static"]
html_css_files = ["manual.css"]
html_copy_source = False


def skip_foreign_members(app, what, name, member, skip, options):
    """Leave out inherited members that scikit-learn, scikeras or Python document themselves."""
    function = member.fget if isinstance(member, property) else member
    if name.startswith("set_") and name.endswith("_request"):
        return True
    if not inspect.getmodule(inspect.unwrap(function)) or not hasattr(function, "__module__"):
        return True
    return skip or not function.__module__.startswith("skthreat")


def setup(app):
    app.connect("autodoc-skip-member", skip_foreign_members)

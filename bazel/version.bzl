"""The one place that holds covey's version. setup.py and package/assemble read it too."""

VERSION = "1.1.0"

"""Code for what a program's file cannot say. A file names its module with `hook`, and the module defines `HOOK`."""

"""A stand-in for the vendor's msprof. It is copied to where it is installed, so it uses only the
standard library and relative imports."""

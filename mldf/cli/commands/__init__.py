"""The commands of `mldf`: module `x` holds the click command `x`, and is found by its name.

`mldf --help` imports every one of them, so each imports what is slow inside its function.
"""

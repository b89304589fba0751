# This module has only C functions.

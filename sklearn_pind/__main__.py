"""Lets ``python -m sklearn_pind`` stand for ``pind``."""

from .cli import main

if __name__ == "__main__":
    main()

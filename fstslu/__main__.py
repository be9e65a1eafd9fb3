"""`python -m fstslu`, the same as the `fstslu` command."""

from fstslu.cli import main

if __name__ == "__main__":
    main()

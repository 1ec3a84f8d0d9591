"""`python -m shapewright` is the `shapewright` command."""

from _shapewright_command import main

if __name__ == "__main__":
    main()

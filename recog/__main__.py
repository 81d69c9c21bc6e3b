"""`python -m recog`."""

from recog.cli.main import main

if __name__ == "__main__":
    main()

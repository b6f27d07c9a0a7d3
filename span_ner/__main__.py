import sys

from span_ner.commands.main import main

if __name__ == "__main__":
    sys.exit(main())

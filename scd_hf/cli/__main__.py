"""For launchers that take a module: `torchrun -m scd_hf.cli`, `accelerate launch -m scd_hf.cli`."""

import sys

from scd_hf.cli import main

if __name__ == "__main__":
    sys.exit(main())

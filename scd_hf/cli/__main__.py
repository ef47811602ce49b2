"""The command as a process: `scd-hf`, and `torchrun -m scd_hf.cli` or `accelerate launch -m scd_hf.cli`."""

import os
import sys
from typing import NoReturn

from scd_hf.cli import main


def run() -> NoReturn:
    code = main()
    # Python takes over half a second to take PyTorch apart. A model that started from its snapshot has imported none
    # of the libraries that tidy up at the exit, as Transformers' do, and the command has closed its own files.
    if "torch" in sys.modules and "transformers" not in sys.modules:
        sys.stdout.flush()
        sys.stderr.flush()
        os._exit(code)
    sys.exit(code)


if __name__ == "__main__":
    run()

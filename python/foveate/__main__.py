"""The `foveate` command."""

import shutil
import signal
import sys
import sysconfig

from . import _native
from ._arguments import play_games_in_this_python


def main() -> int:
    # Python's own handler would only take note of Ctrl-C.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    play_games_in_this_python()
    # Under `python -m`, the first argument cannot be started again for a sweep's trials.
    program = shutil.which(sys.argv[0]) or shutil.which("foveate", path=sysconfig.get_path("scripts")) or "foveate"
    return _native.main(program, ["foveate", *sys.argv[1:]])


if __name__ == "__main__":
    sys.exit(main())

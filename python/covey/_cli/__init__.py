"""The `covey` command."""

import os
import signal
from collections.abc import Sequence

from covey._cli.options import parse
from covey._cli.text import complain


def main(arguments: Sequence[str] | None = None) -> int:
    """Returns 0 when all is well, 1 when some matrices are flagged, and 2 when nothing was done."""
    options = parse(arguments)
    # Unwinding, as on Ctrl-C, removes what is half written.
    for number in (signal.SIGTERM, signal.SIGHUP):
        if signal.getsignal(number) is signal.SIG_DFL:
            signal.signal(number, signal.default_int_handler)
    try:
        return 0 if options.command(options) else 1
    except KeyboardInterrupt:
        complain("interrupted")
        os._exit(130)  # An orderly exit would wait for the solver, and a kernel cannot be stopped.
    except ModuleNotFoundError as error:
        package = str(error.name).partition(".")[0]
        complain(f"this needs {package}; install it with: pip install {package}")
    except OSError as error:
        complain(f"{error.filename}: {error.strerror}" if error.filename else str(error))
    except MemoryError:
        complain("out of memory; a .npy file streams, and may be larger than that")
    except Exception as error:  # noqa: BLE001 (Python's own exit status, 1, would promise results)
        complain(str(error))
    return 2

"""The command line."""

import argparse
import resource
import signal
import sys
import time
import traceback
from importlib import import_module

from . import report
from .programs import LANGUAGES

# Each is a module whose `measure` yields rows, and a table of the page.
SECTIONS = [
    *("servers", "tokens", "databases", "answers", "stores", "idle", "clients"),
    *("grpc", "tools", "payloads", "streams", "codecs", "cli"),
]
SECTION_SECONDS = 900


def read_options():
    parser = argparse.ArgumentParser("tests/bench/run", description="Measures us beside the peers.")
    parser.add_argument("sections", nargs="*", metavar="SECTION", help=", ".join(SECTIONS))
    parser.add_argument("--lang", action="append", choices=LANGUAGES, help="only this language")
    parser.add_argument("--busy", action="store_true", help="prefer CPU time to the clock")
    parser.add_argument("--write", action="store_true", help="update docs/benchmarks.md")
    parser.add_argument("--no-build", action="store_true", help="use what is installed and built")
    options = parser.parse_args()
    if unknown := set(options.sections) - set(SECTIONS):
        parser.error(f"no such section: {', '.join(unknown)}")
    if options.write and (options.lang or options.busy):
        parser.error("--write takes neither --lang nor --busy")
    options.languages = options.lang or LANGUAGES
    return options


def run(name, options):
    """A section's rows, and whether it got to its end."""
    rows, started = [], time.monotonic()
    print(f"\n{name}", flush=True)
    signal.alarm(SECTION_SECONDS)
    try:
        for row in import_module(f".{name}", __package__).measure(options):
            rows.append(row)
            print(report.line(row), flush=True)
    except Exception:
        traceback.print_exc()
        return rows, False
    finally:
        signal.alarm(0)
        print(f"({time.monotonic() - started:.0f} s)", flush=True)
    return rows, True


def give_up(*_):
    raise RuntimeError(f"the section took over {SECTION_SECONDS} s")


options, verdicts, failed = read_options(), [], []
signal.signal(signal.SIGALRM, give_up)
resource.setrlimit(resource.RLIMIT_NOFILE, [resource.getrlimit(resource.RLIMIT_NOFILE)[1]] * 2)
for name in options.sections or SECTIONS:
    rows, is_complete = run(name, options)
    verdicts += [row.is_met for row in rows if row.has_target]
    if not is_complete:
        failed.append(name)
    if options.write:
        report.write(name, rows)

print(f"\n{sum(verdicts)} of {len(verdicts)} targets met")
sys.exit(f"failed: {', '.join(failed)}" if failed else None)

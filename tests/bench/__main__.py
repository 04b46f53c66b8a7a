"""The command line."""

import argparse
import sys
import time

from . import cli, clients, codec, report, servers, stores, streams
from .programs import LANGUAGES

SECTIONS = {
    "codecs": codec.measure,
    "servers": servers.measure_memory,
    "databases": servers.measure_databases,
    "streams": streams.measure,
    "clients": clients.measure,
    "cli": cli.measure,
    "stores": stores.measure,
}

parser = argparse.ArgumentParser("tests/bench/run", description="Measures us beside the peers.")
parser.add_argument("sections", nargs="*", metavar="SECTION", help=", ".join(SECTIONS))
parser.add_argument("--lang", action="append", choices=LANGUAGES, help="only this language")
parser.add_argument("--busy", action="store_true", help="use CPU time throughout, not the clock")
parser.add_argument("--write", action="store_true", help="put the figures in docs/benchmarks.md")
parser.add_argument("--no-build", action="store_true", help="use what is installed and built")
options = parser.parse_args()
if unknown := set(options.sections) - set(SECTIONS):
    parser.error(f"no such section: {', '.join(unknown)}")
if options.write and (options.lang or options.busy):
    parser.error("--write takes neither --lang nor --busy")
options.languages = options.lang or LANGUAGES

results = {}
for name in options.sections or SECTIONS:
    started = time.monotonic()
    print(f"\n{name}")
    results[name] = []
    for row in SECTIONS[name](options):
        results[name].append(row)
        print(report.line(row), flush=True)
    print(f"({time.monotonic() - started:.0f} s)", file=sys.stderr)
    if options.write:
        report.write(name, results[name])

judged = [row.is_met for rows in results.values() for row in rows if row.target]
print(f"\n{sum(judged)} of {len(judged)} targets met")

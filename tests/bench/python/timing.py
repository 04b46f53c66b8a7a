"""Times operations in turns, and prints the CPU-seconds of each as JSON."""

import json
import statistics
import time

ROUNDS, ROUND_SECONDS = 7, 0.04


def cpu_seconds(operation, count):
    started = time.process_time()
    for _ in range(count):
        operation()
    return (time.process_time() - started) / count


def print_times(operations):
    for run in operations.values():
        run()
    counts = {key: int(ROUND_SECONDS / cpu_seconds(run, 5)) + 1 for key, run in operations.items()}
    rounds = [
        {key: cpu_seconds(run, counts[key]) for key, run in operations.items()}
        for _ in range(ROUNDS)
    ]
    print(json.dumps({key: statistics.median(each[key] for each in rounds) for key in operations}))

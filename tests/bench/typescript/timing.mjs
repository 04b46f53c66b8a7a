const [ROUNDS, ROUND_SECONDS] = [7, 0.03];

function cpuSeconds(operation, count) {
  const started = process.cpuUsage();
  for (let index = 0; index < count; index++) globalThis.kept = operation();
  const { user, system } = process.cpuUsage(started);
  return (user + system) / 1e6 / count;
}

/** Warms the operation up, and finds how many calls fill a round. */
function calibrate(operation) {
  let count = 1;
  while (cpuSeconds(operation, count) * count < 3 * ROUND_SECONDS) count *= 2;
  return Math.ceil(ROUND_SECONDS / cpuSeconds(operation, count));
}

/** Times operations in turns, and prints the CPU-seconds of each as JSON. */
export function printTimes(runs) {
  const operations = Object.entries(runs).map(([key, run]) => ({
    key,
    run,
    count: calibrate(run),
    times: [],
  }));
  for (let round = 0; round < ROUNDS; round++) {
    for (const { run, count, times } of operations) times.push(cpuSeconds(run, count));
  }
  const median = (times) => times.sort((a, b) => a - b)[ROUNDS >> 1];
  const medians = operations.map(({ key, times }) => [key, median(times)]);
  console.log(JSON.stringify(Object.fromEntries(medians)));
}

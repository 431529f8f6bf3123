// Sorts by a computed score, some 20 frames deep, and prints the time of a round.
function score(value, depth) {
  return (depth ? score((value * 31 + 7) | 0, depth - 1) : value) % 1009;
}

function rank(depth) {
  if (depth) return rank(depth - 1);
  return Array.from({ length: 2000 }, (_, i) => i).sort((a, b) => score(a, 6) - score(b, 6));
}

function timeRounds(seconds) {
  const start = performance.now();
  let rounds = 0;
  for (; performance.now() - start < 1000 * seconds; rounds++) rank(12);
  return (performance.now() - start) / rounds;
}

timeRounds(0.2);
console.log(`ms a round: ${timeRounds(1)}`);

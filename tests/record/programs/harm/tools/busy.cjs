// Computes, writes, waits and takes signals, and prints each distinct result.
const fs = require('fs');

const results = { signal: new Set(), sum: new Set(), wait: new Set(), write: new Set() };
const block = Buffer.alloc(256 * 1024), cell = new Int32Array(new SharedArrayBuffer(4));
const sink = fs.openSync('/dev/null', 'w');

function compute(depth) {
	return depth ? compute(depth - 1) : Array.from({ length: 15000 }, () => [1]).flat().length;
}

function work(left) {
	let signals = 0;
	results.sum.add(compute(1));
	results.write.add(fs.writeSync(sink, block));
	results.wait.add(Atomics.wait(cell, 0, 0, 1));
	const alive = setInterval(() => {}, 1000);
	process.once('SIGUSR2', () => {
		clearInterval(alive);
		results.signal.add(++signals);
		if (left) work(left - 1);
		else console.log(JSON.stringify(Object.entries(results).map(([key, set]) => [key, [...set]])));
	});
	process.kill(process.pid, 'SIGUSR2');
}

process.on('SIGUSR2', () => {});
work(40);

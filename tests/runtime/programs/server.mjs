// node server.mjs SECONDS: works in an addon and in its callback, and waits, until "stop" exists.
import fs from 'fs';
import { createRequire } from 'module';

const addon = createRequire(import.meta.url)('./addon.node');
const cell = new Int32Array(new SharedArrayBuffer(4));
let sum = 0;

function callback() {
	for (let i = 0; i < 400000; i++) sum = sum * 3 + i | 0; // the hot line
}
function work() { addon(callback); }
function rest() { Atomics.wait(cell, 0, 0, 1); }
function serve(end) {
	while (process.cpuUsage().user < end && !fs.existsSync('stop')) {
		work();
		rest();
	}
}

globalThis.gc?.();
fs.writeFileSync('started', '');
serve(process.cpuUsage().user + process.argv[2] * 1e6);

// node --allow-natives-syntax --expose-gc points.cjs MILLISECONDS ROUNDS
// Writes to "truth" V8's own view of the stack at each point, and when each churned function ran.
// V8's intrinsics are in strings, since no other tool parses them.
const fs = require('fs'), vm = require('vm'), threads = require('worker_threads');

const [milliseconds, rounds] = (threads.workerData ?? process.argv.slice(2)).map(Number);
const intrinsic = name => new Function('f', `return %${name}(f)`);
const prepare = intrinsic('PrepareFunctionForOptimization');
const deoptimize = intrinsic('DeoptimizeFunction'), neverOptimize = intrinsic('NeverOptimizeFunction');
const turbofan = intrinsic('OptimizeFunctionOnNextCall'), baseline = intrinsic('CompileBaseline');
const hasMaglev = process.config.variables.v8_enable_maglev;
const maglev = hasMaglev ? intrinsic('OptimizeMaglevOnNextCall') : turbofan;
const truth = fs.openSync('truth', 'a');
const tell = record => fs.writeSync(truth, JSON.stringify(record) + '\n');
let isWarming = false, meanwhile = () => {};

function cpuTime() {
	const usage = process.cpuUsage();
	return usage.user + usage.system;
}

function burn(length) {
	const end = cpuTime() + length * 1000;
	let sum = 0;
	while (cpuTime() < end)
		for (let i = 0; i < 20000; i++) sum = sum * 3 + i | 0;
	return sum;
}

function point() {
	if (isWarming) return 0;
	const holder = {}, original = Error.prepareStackTrace;
	meanwhile();
	Error.stackTraceLimit = Infinity;
	Error.prepareStackTrace = (_, sites) => sites.filter(site => site.getLineNumber() && !site.isAsync())
		.map(site => [site.getFunctionName(), site.getFileName(), site.getLineNumber()]);
	Error.captureStackTrace(holder, point);
	tell({ stack: holder.stack });
	Error.prepareStackTrace = original;
	return burn(milliseconds);
}
neverOptimize(point);

function warm(optimize, ...functions) {
	functions.forEach(prepare);
	isWarming = true;
	for (let i = 0; i < 30; i++) functions[0](i);
	optimize(functions[0]);
	functions[0](1);
	isWarming = false;
	return functions[0];
}

// Three functions in a script of their own. The outermost has another inlined call on each side.
function chain(kind) {
	return vm.runInThisContext(`(function (point) {
		function other(n) { return Math.abs(n) + 1; }
		function at_${kind}(n) {
			return point() + n;
		}
		function middle(n) {
			other(n);
			return at_${kind}(n) + 1;
		}
		function outer(n) {
			n = other(n);
			n += middle(n);
			return other(n);
		}
		return [outer, middle, at_${kind}, other];
	})`, { filename: `${kind}.js`, lineOffset: 10 })(point);
}

function compiledPoints() {
	// First, since code that is freed just after its samples gets no name.
	const collected = warm(turbofan, ...chain('collected'));
	meanwhile = () => [global.gc(), global.gc()];
	collected(1);
	meanwhile = () => {};
	chain('interpreted')[0](1);
	const functions = chain('baseline');
	functions.forEach(baseline);
	functions[0](1);
	for (const [kind, optimize] of Object.entries({ maglev, turbofan })) {
		warm(optimize, ...chain(kind))(1);
		const outer = warm(optimize, ...chain(`${kind}_given_up`));
		meanwhile = () => deoptimize(outer);
		outer(1);
		meanwhile = () => {};
	}
}

class at_constructor {
	constructor() { point(); }
	get at_getter() { return point(); }
}
function* at_generator() { yield 1; yield point(); }
async function at_async() { await null; point(); }
function at_recursion(depth) { return depth ? at_recursion(depth - 1) + 1 : point(); }

function sourcePoints() {
	const locals = Array.from({ length: 100 }, (_, i) => `v${i}`);
	const sources = [
		'(function at_wide_é世𠮷(point) {\r\n\r\u2028/* 世 */\npoint();\n})',
		`(function at_many_locals(point) { let ${locals};\npoint();\nreturn () => [${locals}]; })`,
		`(function at_long(point) {${'\npoint.name.length + 70000;'.repeat(400)}\npoint();\n})`,
	];
	for (const [index, source] of sources.entries()) {
		const made = vm.runInThisContext(source, { filename: `source-${index}.js` });
		if (index === 2) baseline(made);
		made(point);
	}
}

// Each round's objects tend to lie just where those of the round before did.
function churn() {
	for (let round = 0; round < rounds; round++) {
		const start = process.hrtime.bigint();
		const [outer, inner] = vm.runInThisContext(`(function (burn) {
			function inner_${round}(length) { return burn(length) + 1; }
			function outer_${round}(length) { return inner_${round}(length) + 1; }
			return [outer_${round}, inner_${round}];
		})`, { filename: `round-${round}.js` })(burn);
		[outer, inner].forEach(prepare);
		outer(0);
		[() => {}, baseline, maglev, turbofan][round >> 2 & 3](outer);
		outer(3);
		tell({ round, start: Number(start) / 1e9, end: Number(process.hrtime.bigint()) / 1e9 });
		if (round % 8) global.gc();
	}
}

// Short calls of each form, so that samples fall in prologues and glue. Each level calls the next.
function calls() {
	const forms = ['level_$(n)', 'new level_$(n).n', 'level_$.apply(null, [n, n])', '[n].map(level_$)[0]'];
	const source = Array.from({ length: 12 }, (_, level) => {
		const call = forms[level % forms.length].replace('$', level + 1);
		return `function level_${level}(n, a, b, c) { return n > ${level} ? ${call} | ${call} : 1; }`;
	});
	const optimizers = [neverOptimize, f => [neverOptimize(f), baseline(f)], () => {}];
	for (const optimize of optimizers) {
		const levels = new Function(`${source.join('\n')} function level_12() {} /* ${optimize} */
			return [${source.map((_, level) => `level_${level}`)}];`)();
		levels.forEach(optimize);
		for (const end = cpuTime() + milliseconds * 8000; cpuTime() < end;) levels[0](8);
	}
}

async function main() {
	compiledPoints();
	sourcePoints();
	new at_constructor().at_getter;
	Array.from(at_generator());
	[2, 1].sort(function at_builtin() { return point(); });
	'a'.replace(/a/, function at_regexp() { return point(); });
	JSON.parse('1', function at_native() { return point(); });
	at_recursion(200);
	await at_async();
	calls();
	churn();
	new threads.Worker(__filename, { workerData: [milliseconds, 0] });
}

// Its heap goes when it ends, so it gives the recorder some time.
function at_worker() {
	point();
	setTimeout(() => {}, 300);
}

if (threads.isMainThread) main();
else at_worker();

// For one input, the page and the picture give every figure that the text report and the trace do.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { existsSync, readFileSync } from "node:fs";
import { test } from "node:test";
import { cells, open, page, press, text } from "./tab.js";

const SEPARATOR = " \u00b7 ";
const EVERY_ROW = "--percent-limit 0 -t \t";

/** @param {string} words */
const cgreport = (words) => execFileSync("cgreport", ["-q", ...words.split(" ")], { encoding: "utf8", stdio: "pipe" });

/** @param {string} words */
const reportLines = (words) => cgreport(words).split("\n").filter((line) => line && !line.startsWith("#"));

/**
 * Each row's cells, with the function's name last.
 * @param {string} words
 */
const reportRows = (words) => reportLines(`${words} ${EVERY_ROW}`).map((line) => line.replace(/\t\[.\] /, "\t").split("\t"));

let written = 0;

/**
 * @param {string} words
 * @param {"html" | "svg"} kind
 */
async function openReport(words, kind, fragment = "") {
	const path = `agreement-${written++}.${kind}`;
	cgreport(`${words} -o ${path}`);
	await open(path, fragment);
}

/**
 * @param {string[]} actual
 * @param {string[]} expected
 */
function assertSameLines(actual, expected) {
	assert.ok(expected.length);
	assert.deepEqual(actual.toSorted(), expected.toSorted());
}

/**
 * Takes a panel's cursor over all that it has, and gives the parts of what the footer says, by row.
 * @param {string} selector
 */
const readPanel = async (selector) => (await page.$eval(selector, (panel) => {
	const status = /** @type {HTMLElement} */ (document.getElementById("status"));
	const move = (/** @type {string} */ way) => {
		status.textContent = "";
		panel.dispatchEvent(new KeyboardEvent("keydown", { key: `Arrow${way}` }));
		return status.textContent;
	};
	const found = [];
	for (let said = move("Down"); said;) {
		for (let next; (next = move("Left"));) said = next;
		const row = [];
		for (; said; said = move("Right")) row.push(said);
		found.push(row);
		while (!(said = move("Down")) && move("Left"));
	}
	return found;
})).map((row) => row.map((said) => said.split(SEPARATOR)));

/** Each box but the root: its depth, its name, and what stands in brackets after that. */
const pictureBoxes = () => page.$$eval("#boxes > g:not(:first-child)", (boxes) => boxes.map((box) => {
	const [name, rest] = box.children[0].textContent?.split("\n") ?? [];
	return { depth: Number.parseInt(box.dataset.box ?? ""), name, figures: rest.slice(1, rest.indexOf(")")) };
}));

/**
 * "DEPTH NAME SAMPLES" for each box that these folded stacks make.
 * @param {string[]} folded
 * @param {boolean} inverted
 */
function foldedBoxes(folded, inverted) {
	/** @type {Map<string, number>} */
	const sums = new Map();
	for (const line of folded) {
		const frames = line.slice(0, line.lastIndexOf(" ")).split(";");
		if (inverted) frames.reverse();
		frames.forEach((_, i) => {
			const path = frames.slice(0, i + 1).join(";");
			sums.set(path, (sums.get(path) ?? 0) + Number(line.slice(line.lastIndexOf(" "))));
		});
	}
	return [...sums].map(([path, sum]) => `${path.split(";").length} ${path.split(";").at(-1)?.replace(/_\[.\]$/, "")} ${sum}`);
}

test("every row of the page is that of the text report", async () => {
	for (const input of ["random1.data", "random1.data --comms one", "random1.data --dsos libb.so --percentage relative", "graph.txt"]) {
		await openReport(input, "html");
		const shown = (await cells("#functions tbody tr")).map((row) =>
			`${row[1] || "0.00%"} ${row[0] || "0.00%"} ${row.at(-2)}${row.at(-1)?.endsWith("(inlined)") ? " (inlined)" : ""}`);
		const listed = reportRows(`${input} -s symbol -g none`).map((row) => `${row[0]} ${row[1]} ${row.at(-1)}`);
		assertSameLines(shown, listed);
	}
});

test("every box of the page and the picture is that of the folded stacks", async () => {
	const folded = reportLines("random1.data --format folded");
	const pageBoxes = async () => (await readPanel("#flame")).flatMap((row, i) =>
		row.map(([name, , weight]) => `${i + 1} ${name} ${Number.parseInt(weight)}`));

	await openReport("random1.data", "html");
	assertSameLines(await pageBoxes(), foldedBoxes(folded, false));
	await press("i");
	assertSameLines(await pageBoxes(), foldedBoxes(folded, true));
	await openReport("random1.data", "svg");
	assertSameLines((await pictureBoxes()).map(({ depth, name, figures }) => `${depth} ${name} ${Number.parseInt(figures)}`), foldedBoxes(folded, false));
});

/** @param {string[]} row Of a text comparison. */
const figuresOf = ([, , before, now, ratio, verdict]) => `${before} before, ${now} now: ${ratio}, ${verdict}`;

for (const [what, input, slower] of [
	["samples", "random2.data --diff random1.data", "hot"],
	["shares", "random2.data --diff random1.data --percentage relative", "hot"],
	["several runs", "random2.data random2.data --diff random1.data --diff random3.data --diff random1.data", "hot"],
	["equal sums of unlike runs", "low.txt low.txt high.txt --diff before.txt --diff before.txt --diff before.txt", "steady"],
	["a tripled wait", "wait3.data --diff wait1.data", "ask_database"],
	["a tripled call", "calls3.txt --diff calls1.txt", "copy"],
]) {
	test(`every verdict on ${what} is that of the text report`, async () => {
		const [selves, totals] = [reportRows(input), reportRows(`${input} --children`)];
		// A differential page joins a function's inlined copies to it.
		for (const row of totals) row[6] = row[6].replace(" (inlined)", "");

		await openReport(input, "html");
		const table = await cells("#functions tbody tr");
		const own = table.filter((row) => row[0]).map(([verdict, before, now, ratio, , name]) => [before, now, ratio, verdict, name].join(" "));
		assertSameLines(own, selves.map((row) => row.slice(2).join(" ")));
		assertSameLines(table.map((row) => `${row[4]} ${row[5]}`), totals.map((row) => row.slice(4).join(" ")));
		assert.deepEqual([table[0][0], table[0][5]], ["slower", slower]);

		const boxes = (await readPanel("#flame")).flatMap((row, i) => row.map(([name, share, figures]) => `${i + 1} ${name} ${share}; ${figures}`));
		await press("i");
		const [innermost] = await readPanel("#flame");
		// Where code is inlined or waits, the innermost box is not the function that has the self time.
		for (const row of input.includes("wait") ? [] : selves.filter((self) => !/^a\d/.test(self[6])))
			assert.equal(innermost.find(([name]) => name === row[6])?.[2], figuresOf(row), row[6]);

		await openReport(input, "svg");
		const drawn = await pictureBoxes();
		assertSameLines(boxes, drawn.map(({ depth, name, figures }) => `${depth} ${name} ${figures}`));
		for (const row of totals) {
			const [only, other] = drawn.filter(({ name }) => name === row[6]);
			if (!other) assert.equal(only.figures.split("; ")[1], figuresOf(row), row[6]);
		}
	});
}

test("an inverted comparison has the change of each chain of callers", async () => {
	await openReport("slower.txt --diff shop.txt", "html", "#inverted=1");
	assert.deepEqual((await readPanel("#flame")).slice(1, 3).map((row) => row.slice(0, 2).map(([name, , figures]) => `${name} ${figures}`)), [
		["parse 300 ms before, 300 ms now: +0.0%, noise", "render 100 ms before, 400 ms now: +300.0%, slower"],
		["main 300 ms before, 300 ms now: +0.0%, noise", "main 100 ms before, 400 ms now: +300.0%, slower"],
	]);
});

/**
 * "NAME NANOSECONDS TIMESTAMP" for each call whose entry and exit a function graph has.
 * @param {string} path
 */
function tracedCalls(path) {
	/** @type {Map<string, string[][]>} By thread and indent. */
	const entered = new Map();
	const calls = [];
	for (const line of readFileSync(path, "utf8").split("\n")) {
		const [, time, thread, duration, indent, call] = /^ *([\d.]+) \| +\d+\) +(\S+) +\|.*?(?:([\d.]+) us)? +\|( +)([\w}][^|]*)$/.exec(line) ?? [];
		if (!call) continue;
		const stack = entered.get(thread) ?? [];
		const [name] = call.split(/[ (]/);
		const [ended, start] = name === "}" ? (stack[indent.length] ?? []) : [duration && name, time];
		stack.length = indent.length;
		if (call.endsWith("{")) stack.push([name, time]);
		entered.set(thread, stack);
		if (ended) calls.push(`${ended} ${Math.round(Number(duration) * 1000)} ${start}`);
	}
	return calls;
}

async function chartCalls() {
	const units = { ns: 1, us: 1e3, ms: 1e6, s: 1e9 };
	return (await readPanel("#chart")).flat().flatMap(([name, figures, remark]) => {
		const [, amount, unit, start] = /^([\d.]+) (\w+) from ([\d.]+)$/.exec(figures) ?? [];
		if (!amount || remark === "other threads had the CPU") return [];
		return `${name.split(" ")[0]} ${Math.round(Number(amount) * units[/** @type {keyof typeof units} */ (unit)])} ${start}`;
	});
}

for (const path of [`${process.env.SOURCE}/tests/trace/traces/graph.txt`, `${process.env.SHARED}/corpus/ftrace-text/funcgraph-abstime-proc-flags.txt`]) {
	const skip = !existsSync(path) && "the shared material is absent";
	test(`every call in the flame chart of ${path.split("/").at(-1)} is that of the trace`, { skip }, async () => {
		await openReport(path, "html", "#view=tracks");
		assertSameLines(await chartCalls(), tracedCalls(path));
	});
}

test("a call that --time cuts keeps its own figures and is marked, and no time is made up", async () => {
	await openReport("graph.txt --time 10.00002,10.00006", "html", "#view=tracks");
	assert.deepEqual((await readPanel("#chart")).flat().map((parts) => parts.slice(0, 3).join(", ")), [
		"read, 100 us from 10.000000, --time cuts off its start and its end",
		"lookup, 30 us from 10.000010, --time cuts off its start",
		"copy, 50 us from 10.000045, --time cuts off its end",
	]);
	await openReport("untimed.txt", "html", "#view=tracks");
	assert.deepEqual((await readPanel("#chart")).flat().map((parts) => parts.slice(0, 2).join(", ")),
		["read", "lookup"].map((name) => `${name}, the trace has no times, only the order of calls`));
	assert.equal(await page.$eval("#window", (window) => window.checkVisibility()), false);
});

test("every row of a trace's tables is that of the text report", async () => {
	const input = `${process.env.SOURCE}/tests/trace/traces/request.txt`;
	const squeeze = (/** @type {string} */ line) => line.trim().replace(/ +/g, " ");

	await openReport(`${input} --tid 100`, "html", "#view=tables");
	const shown = new Set((await cells("#tables tr, #tables .bar")).map((row) => squeeze(row.join(" "))));
	const notes = await text("#tables");
	for (const analysis of ["threads", "cpus", "syscalls", "io", "critical-path"]) {
		const lines = reportLines(`${input} --tid 100 --analysis ${analysis}`).map(squeeze);
		assert.ok(lines.length > 2, analysis);
		assert.deepEqual(lines.filter((line) => !shown.has(line) && !notes.includes(line)), [], analysis);
	}
});

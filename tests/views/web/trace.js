// The page's tracks and tables.

import assert from "node:assert/strict";
import { test } from "node:test";
import { cells, click, clickHere, drawnTexts, fragment, functions, goBack, isShown, open, page, press, rows, search, text, tooltipAt } from "./tab.js";

/** @param {string} title */
const table = (title) => `#tables [aria-label^="${title}"]`;

test("a function graph has exact calls, and a flame chart that zooms", async () => {
	await open("graph.html");
	assert.ok((await functions()).some((row) => /^28.57% 28.57% 2 write/.test(row)));
	await press("2");
	assert.match(await tooltipAt("#chart", 0.45, 57), /^read 100 us from 10.000000/);
	assert.match(await tooltipAt("#chart", 0.45, 76), /^copy 50 us from 10.000045/);
	await clickHere();
	await open("graph.html", await fragment());
	assert.match(await tooltipAt("#chart", 0.9, 76), /^copy/);
	await page.focus("#chart");
	await press("Escape", "ArrowDown", "ArrowRight", "Enter", "w");
	assert.match(await text("#status"), /^write/);
	assert.match(await text("#window"), /^13.8 us of 200/);
});

test("the analysis that was asked for comes first, and its tables sort", async () => {
	const first = "#tables section:first-of-type";
	await open("switches.html");
	assert.equal(await text("#tables .analysis"), "threads");
	await click(`${first} th button`, "TID");
	assert.match(await text(`${first} tbody tr`), /pong.*500 us/);
	await click(`${first} th button`, "TID");
	assert.match(await text(`${first} tbody tr`), /ping.*500 us/);
	await click("#tabs button", "Over time");
	assert.ok((await text("#groups")).includes("Threads"));
});

test("neither sorting nor a search can make the critical path's tree false", async () => {
	const tree = table("What it really waited for");
	await open("request.html");
	const before = await rows(`${tree} tbody tr`);
	assert.ok(before.length > 5);
	await click(`${tree} th`, "Time");
	await search("disk");
	assert.deepEqual(await rows(`${tree} tbody tr`), before);
	assert.match(await text(`${tree} mark`), /waited for a disk/);
});

test("tables and tracks share one clock, and a click on a row goes to its time", async () => {
	const steps = `${table("The longest steps")} tbody tr`;
	await open("request.html");
	const [[start, duration]] = await cells(steps);
	assert.equal(duration, "3.00 ms");
	await click(steps);
	assert.ok(await isShown("#chart"));
	assert.ok((await text("#status")).includes(`3 ms from ${start}`), await text("#status"));
	assert.ok((await drawnTexts("#chart")).includes("50.005"));
	await goBack();
	assert.ok(await isShown("#tables"));
});

test("only a whole trace has a green dot", async () => {
	const isGreen = () => page.$eval("summary", (summary) => {
		const [red, green] = getComputedStyle(summary, "::before").backgroundColor.match(/\d+/g) ?? [];
		return Number(green) > Number(red);
	});
	await open("switches.html");
	assert.ok(await isGreen());
	for (const [file, says] of [["lost", "some data was lost"], ["cut", "the input is cut short"], ["partial", "task switches are missing"]]) {
		await open(`${file}.html`);
		assert.ok(!await isGreen(), file);
		assert.ok((await text("summary")).includes(says), file);
	}
});

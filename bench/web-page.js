// Times profile.html and profile.folded of the current folder, for bench/web-page.

import { fileURLToPath } from "node:url";
import { newTab, startBrowser } from "../tests/views/browser.js";

const RUNS = 3;

const browser = await startBrowser();
const { page, open, press, drawn, faults } = await newTab(browser);
const session = await browser.target().createCDPSession();
/** @type {Map<string, {wall: number, cpu: number}[]>} */
const times = new Map();

/** Seconds of CPU by process. */
async function cpuTimes() {
	const { processInfo } = await session.send("SystemInfo.getProcessInfo");
	return new Map(processInfo.map(({ id, cpuTime }) => [id, cpuTime]));
}

/**
 * @param {string} step
 * @param {() => Promise<unknown>} action
 */
async function time(step, action) {
	const before = await cpuTimes();
	const start = performance.now();
	await action();
	await drawn();
	const wall = performance.now() - start;
	const cpu = [...await cpuTimes()].reduce((sum, [id, seconds]) => sum + 1000 * (seconds - (before.get(id) ?? 0)), 0);
	times.set(step, [...times.get(step) ?? [], { wall, cpu }]);
}

for (let run = 0; run < RUNS; run++) {
	await time("Open the page", () => open("profile.html"));
	await page.focus("#flame");
	await press("ArrowDown", "ArrowDown");
	await time("Zoom and select", () => page.keyboard.press("Enter"));
	await time("Invert", () => page.keyboard.press("i"));
	await press("i", "/");
	await time("Search", () => page.keyboard.press("7"));
	await press("Escape");
	await page.focus("#timeline");
	await time("Filter by time", () => page.keyboard.press("ArrowRight"));
}
if (faults.length) throw new Error(faults.join("\n"));

await open(fileURLToPath(import.meta.resolve("speedscope/dist/release/index.html")));
await time("speedscope opens the folded stacks (one run)", async () => {
	await (await page.$("input[type=file]"))?.uploadFile("profile.folded");
	await page.waitForSelector("::-p-text(Left Heavy)", { timeout: 0 });
});
await browser.close();

const median = (/** @type {number[]} */ values) => values.sort((a, b) => a - b)[values.length >> 1].toFixed(0);
console.log("| Step, until it is drawn | ms | CPU ms, in all of Chromium |\n|---|---:|---:|");
for (const [step, runs] of times)
	console.log(`| ${step} | ${median(runs.map((run) => run.wall))} | ${median(runs.map((run) => run.cpu))} |`);

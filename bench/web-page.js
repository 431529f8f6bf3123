// Times profile.html and profile.folded of the current folder, for bench/web-page.

import { fileURLToPath } from "node:url";
import { newTab, startBrowser } from "../tests/views/chromium.js";

const RUNS = 3;

const browser = await startBrowser();
const { page, open, press, drawn, faults } = await newTab(browser);
/** @type {Map<string, number[]>} */
const times = new Map();

/**
 * @param {string} step
 * @param {() => Promise<unknown>} action
 */
async function time(step, action) {
	const start = performance.now();
	await action();
	await drawn();
	times.set(step, [...times.get(step) ?? [], performance.now() - start]);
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
	await page.setInputFiles("input[type=file]", "profile.folded");
	await page.getByText("Left Heavy").waitFor({ timeout: 0 });
});
await browser.close();

console.log("| Step, until it is drawn | ms |\n|---|---:|");
for (const [step, runs] of times) console.log(`| ${step} | ${runs.sort((a, b) => a - b)[runs.length >> 1].toFixed(0)} |`);

// Opens files in the chromium that is on PATH, or that CHROMIUM names.

import { execFileSync } from "node:child_process";
import { pathToFileURL } from "node:url";
import { chromium } from "playwright-core";
/** @import { Browser, BrowserContextOptions } from "playwright-core" */

export function startBrowser() {
	return chromium.launch({
		executablePath: process.env.CHROMIUM ?? execFileSync("sh", ["-c", "command -v chromium"], { encoding: "utf8" }).trim(),
		args: ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update", "--disable-sync"],
	});
}

/**
 * A new tab. `faults` gathers script errors, alerts, and requests for anything but a file.
 * @param {Browser} browser
 * @param {BrowserContextOptions} [options]
 */
export async function newTab(browser, options) {
	const page = await browser.newPage({ viewport: { width: 1400, height: 860 }, ...options });
	/** @type {string[]} */
	const faults = [];
	let answer = "";

	page.on("pageerror", (error) => faults.push(String(error.stack)));
	page.on("console", (message) => message.type() === "error" && faults.push(message.text()));
	page.on("request", (request) => request.url().startsWith("file:") || faults.push(request.url()));
	page.on("dialog", (dialog) => {
		if (dialog.type() !== "prompt") faults.push(dialog.message());
		dialog.accept(answer);
	});

	/** Waits until what was asked for has been drawn. */
	const drawn = () => page.evaluate(() => new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done))));

	return {
		page,
		faults,
		drawn,
		/**
		 * @param {string} path
		 * @param {string} [fragment]
		 */
		async open(path, fragment = "") {
			await page.goto("about:blank");
			await page.goto(pathToFileURL(path).href + fragment);
			await drawn();
		},
		/** @param {string[]} keys */
		async press(...keys) {
			for (const key of keys) await page.keyboard.press(key);
			await drawn();
		},
		/** @param {string} text What to type into the next prompt. */
		willAnswer(text) {
			answer = text;
		},
	};
}

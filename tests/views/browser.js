// Opens files in Chromium or Firefox: those on PATH, or those that CHROMIUM and FIREFOX name.

import { execFileSync } from "node:child_process";
import { pathToFileURL } from "node:url";
import puppeteer from "puppeteer-core";
/** @import { Browser, KeyInput } from "puppeteer-core" */

const TIMEOUT_MS = 120_000;

// Spare processes, kept pages and Chromium's own interface cost as much time as the tests.
const UNUSED_FEATURES = [
	"BackForwardCache", "RenderDocument", "SpareRendererForSitePerProcess",
	"WebUIOmniboxPopup", "WebUIOmniboxAimPopup", "WebUIOmniboxFullPopup", "PreloadTopChromeWebUI", "InitialWebUI", "WebUIReloadButton",
];

/** @param {string} names */
function findProgram(names) {
	return execFileSync("sh", ["-c", `for name in ${names}; do command -v $name && break; done`], { encoding: "utf8" }).trim();
}

/**
 * Neither browser may look a name up, so their own background services reach nothing.
 * @param {string} [name]
 */
export function startBrowser(name = "chromium") {
	if (name === "firefox") {
		return puppeteer.launch({
			browser: "firefox",
			executablePath: process.env.FIREFOX ?? findProgram("firefox-esr firefox"),
			args: ["--kiosk"],
			extraPrefsFirefox: {
				"network.dns.disabled": true,
				"network.proxy.type": 0,
				"ui.systemUsesDarkTheme": 0,
				// Nothing may depend on speed: no animation, and no limit on how often the history changes.
				"ui.prefersReducedMotion": 1,
				"general.smoothScroll": false,
				"dom.navigation.locationChangeRateLimit.count": 0,
				"dom.navigation.navigationRateLimit.count": 0,
				// Spare processes, kept pages and a database of visits only cost time here.
				"places.history.enabled": false,
				"browser.chrome.site_icons": false,
				"network.process.enabled": false,
				"extensions.webextensions.remote": false,
				"dom.ipc.processPrelaunch.enabled": false,
				"browser.sessionhistory.max_total_viewers": 0,
			},
			timeout: TIMEOUT_MS,
		});
	}
	return puppeteer.launch({
		executablePath: process.env.CHROMIUM ?? findProgram("chromium"),
		pipe: true,
		args: [
			"--no-sandbox", "--disable-gpu", "--disable-quic", "--disable-component-update", "--no-proxy-server",
			"--host-resolver-rules=MAP * ~NOTFOUND", "--kiosk", `--disable-features=${UNUSED_FEATURES}`,
		],
		timeout: TIMEOUT_MS,
	});
}

/**
 * A new tab. `faults` gathers script errors, alerts, and requests for anything but a file.
 * @param {Browser} browser
 */
export async function newTab(browser) {
	const page = await browser.newPage();
	/** @type {string[]} */
	const faults = [];
	let answer = "";
	let opened = 0;

	await page.setViewport({ width: 1366, height: 768 });
	page.setDefaultTimeout(TIMEOUT_MS);
	page.on("pageerror", (error) => faults.push(String(error)));
	page.on("console", (message) => message.type() === "error" && faults.push(message.text()));
	page.on("request", (request) => /^(file|data|about):/.test(request.url()) || faults.push(request.url()));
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
			// With a new query the file is loaded again, even if only the fragment differs.
			await page.goto(`${pathToFileURL(path).href}?${++opened}${fragment}`);
			await drawn();
		},
		/** @param {string[]} keys Such as "n", "Enter" or "Shift+Enter". */
		async press(...keys) {
			for (const key of keys) {
				const held = /** @type {KeyInput[]} */ (key.split(/\+(?=.)/));
				for (const one of held) await page.keyboard.down(one);
				for (const one of held.reverse()) await page.keyboard.up(one);
			}
			await drawn();
		},
		/** @param {string} text What to type into the next prompt. */
		willAnswer(text) {
			answer = text;
		},
	};
}

// All that the user has chosen. It lives in the URL's fragment, so that a link, a reload and the
// Back button each bring a view back. An empty value is the default.

import { announce } from "./tooltip.js";

const state = {
	view: "",
	theme: "",
	event: "",
	search: "",
	inverted: "",
	zoom: "",
	tall: "",
	selected: "",
	sort: "",
	time: "",
	threads: "",
	window: "",
	mark: "",
	track: "",
};

/** These number things of one page, and would mean others in any other. */
const NUMBERED = ["event", "zoom", "selected", "time", "threads", "window", "mark"];

/** @typedef {typeof state} State */

// Browsers limit how often a page may change its history.
const SETTLE_MS = 150;

/** @type {(state: Readonly<State>) => void} */
let stateListener = () => {};
let settleTimer = 0;
let pageId = "";
/** What the latest step adjusts, while it may go on. */
let openStep = "";

function stateFragment() {
	const chosen = new URLSearchParams(Object.entries(state).filter(([, value]) => value));
	if (NUMBERED.some((key) => chosen.has(key))) chosen.set("page", pageId);
	return `#${chosen}`;
}

function readFragment() {
	const given = new URLSearchParams(location.hash.slice(1));
	const isStale = given.get("page") !== pageId && NUMBERED.some((key) => given.has(key));
	if (isStale) for (const key of NUMBERED) given.delete(key);
	clearTimeout(settleTimer);
	endStep();
	Object.assign(state, Object.fromEntries(Object.keys(state).map((key) => [key, given.get(key) ?? ""])));
	stateListener(state);
	if (isStale) announce(["The link was made for another profile, so its zoom, selection and filters are left out."]);
}

/**
 * Calls the listener now, and after every change.
 * @param {string} id Tells this page from one that was written later under the same name.
 * @param {typeof stateListener} listener
 */
export function watchState(id, listener) {
	pageId = id;
	stateListener = listener;
	addEventListener("popstate", readFragment);
	readFragment();
}

/**
 * A step that Back undoes. False if it changes nothing.
 * @param {Partial<State>} changes
 */
export function choose(changes) {
	const before = stateFragment();
	Object.assign(state, changes);
	if (stateFragment() === before) return false;
	clearTimeout(settleTimer);
	endStep();
	history.replaceState(null, "", before);
	history.pushState(null, "", stateFragment());
	stateListener(state);
	return true;
}

/**
 * One of many small changes, as while typing or dragging. A run of one kind is one step.
 * @param {Partial<State>} changes
 */
export function adjust(changes) {
	const kind = Object.keys(changes).join();
	if (kind !== openStep) {
		if (choose(changes)) openStep = kind;
		return;
	}
	Object.assign(state, changes);
	clearTimeout(settleTimer);
	settleTimer = window.setTimeout(() => history.replaceState(null, "", stateFragment()), SETTLE_MS);
	stateListener(state);
}

/** The next adjustment starts a step of its own. */
export function endStep() {
	openStep = "";
}

/** Calls the listener, though nothing has changed. */
export function refresh() {
	stateListener(state);
}

/**
 * The whole numbers in a value such as "3-17". A value that holds anything else has none.
 * @param {string} value
 */
export function numbersIn(value) {
	return /^\d+(-\d+)*$/.test(value) ? value.split("-").map(Number) : [];
}

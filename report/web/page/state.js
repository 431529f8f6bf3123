// All that the user has chosen. It lives in the URL's fragment, so that a link, a reload and the
// Back button each bring a view back. An empty value is the default.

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
};

/** @typedef {typeof state} State */

// Browsers limit how often a page may change its history.
const SETTLE_MS = 150;

/** @type {(state: Readonly<State>) => void} */
let stateListener = () => {};
let settleTimer = 0;

function stateFragment() {
	return `#${new URLSearchParams(Object.entries(state).filter(([, value]) => value))}`;
}

function readFragment() {
	const given = new URLSearchParams(location.hash.slice(1));
	clearTimeout(settleTimer);
	Object.assign(state, Object.fromEntries(Object.keys(state).map((key) => [key, given.get(key) ?? ""])));
	stateListener(state);
}

/**
 * Calls the listener now, and after every change.
 * @param {typeof stateListener} listener
 */
export function watchState(listener) {
	stateListener = listener;
	addEventListener("popstate", readFragment);
	readFragment();
}

/**
 * A step that Back undoes.
 * @param {Partial<State>} changes
 */
export function choose(changes) {
	const before = stateFragment();
	Object.assign(state, changes);
	if (stateFragment() === before) return;
	clearTimeout(settleTimer);
	history.replaceState(null, "", before);
	history.pushState(null, "", stateFragment());
	stateListener(state);
}

/**
 * One of many small changes, as while typing or dragging.
 * @param {Partial<State>} changes
 */
export function adjust(changes) {
	Object.assign(state, changes);
	clearTimeout(settleTimer);
	settleTimer = window.setTimeout(() => history.replaceState(null, "", stateFragment()), SETTLE_MS);
	stateListener(state);
}

/**
 * The whole numbers in a value such as "3-17". A value that holds anything else has none.
 * @param {string} value
 */
export function numbersIn(value) {
	return /^\d+(-\d+)*$/.test(value) ? value.split("-").map(Number) : [];
}

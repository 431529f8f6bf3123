// Starts the page: its views, the theme, the search box and the keys that work everywhere.

import { loadPage } from "./data.js";
import { button, find, onKeys, part } from "./dom.js";
import { profileView } from "./profile.js";
import { SearchBox } from "./search.js";
import { choose, refresh, watchState } from "./state.js";
import { tablesView } from "./tables.js";
import { TrackChart } from "./tracks.js";
/** @import { Page } from "./data.js" */
/** @import { Searchable } from "./search.js" */
/** @import { State } from "./state.js" */

/**
 * @typedef {Searchable & {update: (state: Readonly<State>) => void}} View
 * @typedef {{name: string, view: View, button: HTMLElement}} Tab
 */

/** @param {Page} page */
function createTabs({ clock, profile, heap, tracks, tables }) {
	/** @type {Tab[]} */
	const tabs = [];
	const add = (/** @type {string} */ name, /** @type {string} */ title, /** @type {View} */ view) =>
		tabs.push({ name, view, button: button("", () => choose({ view: name }), title) });

	if (profile?.events.length) add("profile", "Profile", profileView(profile, clock, heap));
	if (tracks?.list.length) add("tracks", "Over time", new TrackChart(part("chart"), tracks, clock));
	if (tables.length) add("tables", "Tables", tablesView(part("tables"), tables));
	return tabs;
}

/** Esc or a click elsewhere closes the popup, and that Esc does nothing else. */
function bindPopup() {
	const about = find("about", HTMLDetailsElement);
	addEventListener("keydown", (event) => {
		if (event.key !== "Escape" || !about.open) return;
		about.open = false;
		event.stopPropagation();
	}, { capture: true });
	addEventListener("pointerdown", ({ target }) => (about.open &&= target instanceof Node && about.contains(target)));
}

/**
 * @param {Tab[]} tabs
 * @param {SearchBox} search
 */
function bindControls(tabs, search) {
	const help = find("help", HTMLDialogElement);
	const switchTheme = () => choose({ theme: document.documentElement.dataset.theme === "dark" ? "light" : "dark" });

	bindPopup();
	part("theme").addEventListener("click", switchTheme);
	part("keys").addEventListener("click", () => help.showModal());
	help.addEventListener("keydown", (event) => event.stopPropagation());
	onKeys(document.documentElement, {
		"/": () => search.focus(),
		n: () => search.step(1),
		N: () => search.step(-1),
		"?": () => help.showModal(),
		t: switchTheme,
		f: () => part("tall").click(),
		i: () => part(part("inverted").ariaPressed === "true" ? "top-down" : "inverted").click(),
		Escape: () => choose({ zoom: "", time: "", threads: "", search: "", window: "", mark: "", track: "" }),
		...Object.fromEntries(tabs.map(({ name }, i) => [i + 1, () => choose({ view: name })])),
	});
}

function start() {
	const page = loadPage();
	const tabs = createTabs(page);
	const search = new SearchBox();
	const prefersDark = matchMedia("(prefers-color-scheme: dark)");

	document.title = `${page.title} \u2013 cgprof`;
	part("title").textContent = part("title").title = page.title;
	part("notes").textContent = page.notes.join("\n");
	part("gaps").textContent = ` \u00b7 ${page.gaps}`;
	part("gaps").hidden = !page.gaps;
	part("filter").textContent = part("filter").title = `Filtered by ${page.filter}`;
	part("filter").hidden = !page.filter;
	part("nothing").hidden = tabs.length > 0;
	part("tabs").hidden = tabs.length < 2;
	part("tabs").append(...tabs.map((tab) => tab.button));
	bindControls(tabs, search);
	prefersDark.addEventListener("change", refresh);

	watchState(part("code").dataset.id ?? "", (state) => {
		const shown = tabs.find((tab) => tab.name === (state.view || page.firstView)) ?? tabs.at(0);
		const dark = state.theme ? state.theme === "dark" : prefersDark.matches;
		document.documentElement.dataset.theme = dark ? "dark" : "light";
		for (const tab of tabs) {
			part(tab.name).hidden = tab !== shown;
			tab.button.ariaPressed = String(tab === shown);
		}
		for (const { view } of tabs) view.update(state);
		search.update(state.search, shown?.view);
	});
}

start();

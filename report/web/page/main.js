// Starts the page: its views, the theme, the search box and the keys that work everywhere.

import { loadPage } from "./data.js";
import { button, find, onKeys, part } from "./dom.js";
import { profileView } from "./profile.js";
import { adjust, choose, watchState } from "./state.js";
import { tablesView } from "./tables.js";
import { TrackChart } from "./tracks.js";
/** @import { Page } from "./data.js" */
/** @import { State } from "./state.js" */

/** @typedef {{name: string, update: (state: Readonly<State>) => void, tab: HTMLElement}} View */

/** @param {Page} page */
function createViews({ profile, tracks, tables }) {
	/** @type {View[]} */
	const views = [];
	const add = (/** @type {string} */ name, /** @type {string} */ title, /** @type {View["update"]} */ update) =>
		views.push({ name, update, tab: button("", () => choose({ view: name }), title) });

	if (profile?.events.length) add("profile", "Profile", profileView(profile));
	if (tracks?.list.length) {
		const chart = new TrackChart(part("chart"), tracks);
		add("tracks", "Over time", (state) => chart.update(state));
	}
	if (tables.length) add("tables", "Tables", tablesView(part("tables"), tables));
	return views;
}

/** @param {View[]} views */
function bindControls(views) {
	const search = find("search", HTMLInputElement);
	const help = find("help", HTMLDialogElement);
	const switchTheme = () => choose({ theme: document.documentElement.dataset.theme === "dark" ? "light" : "dark" });

	search.addEventListener("input", () => adjust({ search: search.value }));
	part("theme").addEventListener("click", switchTheme);
	part("keys").addEventListener("click", () => help.showModal());
	help.addEventListener("keydown", (event) => event.stopPropagation());
	onKeys(search, {
		Enter: () => search.blur(),
		Escape: () => {
			adjust({ search: "" });
			search.blur();
		},
	});
	onKeys(document.documentElement, {
		"/": () => search.select(),
		"?": () => help.showModal(),
		t: switchTheme,
		f: () => part("tall").click(),
		i: () => part(part("inverted").ariaPressed === "true" ? "top-down" : "inverted").click(),
		Escape: () => choose({ zoom: "", time: "", threads: "", search: "", window: "" }),
		...Object.fromEntries(views.map(({ name }, i) => [i + 1, () => choose({ view: name })])),
	});
}

function start() {
	const page = loadPage();
	const views = createViews(page);
	const prefersDark = matchMedia("(prefers-color-scheme: dark)");

	document.title = `${page.title} \u2013 cgprof`;
	part("title").textContent = part("title").title = page.title;
	part("notes").textContent = page.notes.join("\n");
	part("lost").hidden = !page.lost;
	part("nothing").hidden = views.length > 0;
	part("tabs").hidden = views.length < 2;
	part("tabs").append(...views.map((view) => view.tab));
	bindControls(views);
	prefersDark.addEventListener("change", () => adjust({}));

	watchState((state) => {
		const shown = views.find((view) => view.name === (state.view || page.firstView)) ?? views[0];
		const dark = state.theme ? state.theme === "dark" : prefersDark.matches;
		document.documentElement.dataset.theme = dark ? "dark" : "light";
		find("search", HTMLInputElement).value = state.search;
		for (const view of views) {
			part(view.name).hidden = view !== shown;
			view.tab.ariaPressed = String(view === shown);
		}
		for (const view of views) view.update(state);
	});
}

start();

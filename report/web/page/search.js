// The search box, which steps through the matches of the view that is shown.

import { find, onKeys, part } from "./dom.js";
import { formatCount } from "./format.js";
import { isPattern, matcher } from "./match.js";
import { adjust, choose, endStep } from "./state.js";

/**
 * @typedef {object} Found The same object for as long as the matches stay the same.
 * @property {number} count
 * @property {boolean} [more] There are others, which cannot be stepped to.
 * @property {(index: number) => void} show
 *
 * @typedef {object} Searchable
 * @property {() => string} describeMatches
 * @property {() => Found} findMatches
 */

/**
 * Undefined where nothing is searched for.
 * @param {string} search
 */
export function searchFor(search) {
	return search && search !== "//" ? matcher(search) : undefined;
}

export class SearchBox {
	#input = find("search", HTMLInputElement);
	/** @type {Searchable | undefined} */
	#view;
	/** @type {Found | undefined} */
	#found;
	#index = -1;

	constructor() {
		const input = this.#input;
		input.addEventListener("input", () => adjust({ search: input.value }));
		input.addEventListener("blur", endStep);
		part("pattern").addEventListener("click", () => this.#switchSyntax());
		part("next").addEventListener("click", () => this.step(1));
		part("previous").addEventListener("click", () => this.step(-1));
		onKeys(input, {
			Enter: () => this.step(1),
			"Shift+Enter": () => this.step(-1),
			Escape: () => {
				choose({ search: "" });
				input.blur();
			},
		});
	}

	focus() {
		this.#input.select();
	}

	/**
	 * @param {string} search
	 * @param {Searchable | undefined} view
	 */
	update(search, view) {
		this.#view = searchFor(search) && view;
		if (this.#input.value !== search) this.#input.value = search;
		if (this.#found && this.#found !== this.#view?.findMatches()) this.#found = undefined;
		part("pattern").ariaPressed = String(isPattern(search));
		part("matched").textContent = matcher(search) ? (this.#view?.describeMatches() ?? "") : "not a valid expression";
		part("next").hidden = part("previous").hidden = !this.#view;
		part("position").hidden = !this.#found;
	}

	/** @param {1 | -1} direction */
	step(direction) {
		const found = this.#view?.findMatches();
		if (!found?.count) return;
		if (found !== this.#found) this.#index = direction > 0 ? -1 : 0;
		this.#index = (this.#index + direction + found.count) % found.count;
		this.#found = found;
		part("position").hidden = false;
		part("position").textContent = `${formatCount(this.#index + 1)} of ${formatCount(found.count)}${found.more ? "+" : ""}`;
		found.show(this.#index);
	}

	#switchSyntax() {
		const { value } = this.#input;
		const end = value.length + (isPattern(value) ? -2 : 1);
		choose({ search: isPattern(value) ? value.slice(1, -1) : `/${value}/` });
		this.#input.focus();
		this.#input.setSelectionRange(end, end);
	}
}

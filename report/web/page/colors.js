// Colours for canvases. The style sheet holds the theme; this reads it and derives the rest.

import { Kind } from "./data.js";
/** @import { Profile } from "./data.js" */

const PROGRAM_HUE = 27;
const KERNEL_HUE = 345;
const LIBRARY_HUES = [205, 160, 258, 48, 110, 185, 228, 295];
const SLOWER_HUE = 4;
const FASTER_HUE = 212;

/** In the order of enum span_tone, after the tone that colours by name. */
const TONES = ["running", "runnable", "blocked", "kernel", "interrupt", "io", "idle", "unknown"];

/**
 * From 0 to 1, and the same for equal names.
 * @param {string} name
 */
function nameHash(name) {
	let hash = 0x811c9dc5;
	for (let i = 0; i < Math.min(name.length, 128); i++) hash = Math.imul(hash ^ name.charCodeAt(i), 0x1000193);
	return (Math.imul(hash ^ (hash >>> 15), 0x2c1b3c6d) >>> 0) / 2 ** 32;
}

/**
 * The hue of a function's library: programs are orange, and the kernel is pink.
 * @param {Profile} profile
 * @param {number} id
 */
export function functionHue({ functions, libraries }, id) {
	const library = functions.library[id];
	if (functions.kind[id] === Kind.kernel) return KERNEL_HUE;
	return /\.so(\.|$)|^\[/.test(libraries[library]) ? LIBRARY_HUES[library % LIBRARY_HUES.length] : PROGRAM_HUE;
}

export class Palette {
	constructor() {
		const style = getComputedStyle(document.documentElement);
		const read = (/** @type {string} */ name) => style.getPropertyValue(`--${name}`).trim();
		this.text = read("text");
		this.faint = read("faint");
		this.line = read("line");
		this.panel = read("panel");
		this.accent = read("accent");
		this.wash = read("wash");
		this.neutral = read("neutral");
		this.match = read("match");
		this.font = `12px ${read("sans")}`;
		this.saturation = parseFloat(read("box-saturation"));
		this.lightness = parseFloat(read("box-lightness"));
		this.tones = TONES.map((tone) => read(tone));
	}

	/**
	 * @param {number} hue
	 * @param {number} shade From -1 to 1.
	 */
	#box(hue, shade) {
		return `hsl(${hue + 7 * shade} ${this.saturation}% ${this.lightness + 3 * shade}%)`;
	}

	/**
	 * @param {Profile} profile
	 * @param {number} id
	 */
	ofFunction(profile, id) {
		if (profile.functions.kind[id] === Kind.label) return this.neutral;
		return this.#box(functionHue(profile, id), 2 * nameHash(profile.functions.name[id]) - 1);
	}

	/** @param {number} change From -1, all gone, to 1, all new. */
	ofChange(change) {
		const strength = 0.3 + 0.7 * Math.abs(change);
		const hue = change > 0 ? SLOWER_HUE : FASTER_HUE;
		const lightness = this.lightness + Math.sign(this.lightness - 50) * 14 * (0.6 - strength);
		return `hsl(${hue} ${this.saturation * (0.5 + strength / 2)}% ${lightness}%)`;
	}

	/**
	 * @param {number} tone
	 * @param {string} name
	 */
	ofSpan(tone, name) {
		return this.tones[tone - 1] ?? this.#box(360 * nameHash(name), 0);
	}
}

// Colours for canvases. The style sheet holds the theme; this reads it and derives the rest.

import { Kind } from "./data.js";
/** @import { Profile } from "./data.js" */

// Hues are OKLCH's, in which equal lightness looks equal.
const PROGRAM_HUE = 55;
const KERNEL_HUE = 5;
const LIBC_HUE = 245;
const LIBRARY_HUES = [125, 150, 175, 200, 280, 300];
const SLOWER_HUE = 25;
const FASTER_HUE = 250;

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
	const library = libraries[functions.library[id]];
	if (functions.kind[id] === Kind.kernel) return KERNEL_HUE;
	if (/^libc[.-]/.test(library)) return LIBC_HUE;
	if (/\.so(\.|$)|^\[(?!unknown)/.test(library)) return LIBRARY_HUES[Math.floor(nameHash(library) * LIBRARY_HUES.length)];
	return PROGRAM_HUE;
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
		this.unknown = read("unknown");
		this.match = read("match");
		this.font = `12px ${read("sans")}`;
		this.chroma = parseFloat(read("box-chroma"));
		this.lightness = parseFloat(read("box-lightness"));
		this.tones = TONES.map((tone) => read(tone));
	}

	/**
	 * @param {number} hue
	 * @param {number} shade From -1 to 1.
	 */
	#box(hue, shade) {
		return `oklch(${this.lightness + 2.5 * shade}% ${this.chroma} ${hue + 12 * shade})`;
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
		const strength = Math.abs(change);
		const lightness = this.lightness + Math.sign(this.lightness - 60) * (3 - 11 * strength);
		return `oklch(${lightness}% ${this.chroma * (0.6 + 0.7 * strength)} ${change > 0 ? SLOWER_HUE : FASTER_HUE})`;
	}

	/**
	 * @param {number} tone
	 * @param {string} name
	 */
	ofSpan(tone, name) {
		return this.tones[tone - 1] ?? this.#box(360 * nameHash(name), 0);
	}
}

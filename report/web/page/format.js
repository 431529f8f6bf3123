// Numbers as people read them.

/** @import { Clock, Unit } from "./data.js" */

const grouped = new Intl.NumberFormat("en-US");
const compact = new Intl.NumberFormat("en-US", { notation: "compact", maximumSignificantDigits: 3 });

/** @type {[number, string][]} */
const TIME_UNITS = [[1e9, "s"], [1e6, "ms"], [1e3, "us"], [1, "ns"]];

/**
 * @param {number} value
 * @param {number} least
 * @param {number} most
 */
export function clamp(value, least, most) {
	return Math.max(least, Math.min(most, value));
}

/** @param {number} count */
export function formatCount(count) {
	return grouped.format(count);
}

/**
 * @param {number} count
 * @param {string} noun
 */
export function formatCounted(count, noun, plural = `${noun}s`) {
	return `${formatCount(count)} ${count === 1 ? noun : plural}`;
}

/** @param {number} share From 0 to 1. */
export function formatShare(share) {
	if (share > 0 && share < 0.00005) return "<0.01%";
	return `${(100 * (share || 0)).toFixed(2)}%`;
}

/**
 * @param {number} time In ns.
 * @param {number} [step] The smallest difference that must show.
 */
export function formatTime(time, step) {
	const [scale, name] = TIME_UNITS.find(([size]) => time >= size) ?? [1, "ns"];
	const digits = step ? Math.ceil(Math.log10(scale / step)) : 2 - Math.floor(Math.log10(time / scale));
	return time ? `${(time / scale).toFixed(scale === 1 ? 0 : clamp(digits, 0, 9))} ${name}` : "0";
}

/**
 * With every digit that it has.
 * @param {number} time In ns.
 */
export function formatExactTime(time) {
	return formatTime(time, 1).replace(/\.0+ /, " ").replace(/(\.\d*?)0+ /, "$1 ");
}

/**
 * A point of time, as the trace and its tables give it.
 * @param {Clock} clock
 * @param {number} time
 * @param {number} [step] The smallest difference that must show. Without it, all digits do.
 */
export function formatInstant({ origin }, time, step) {
	if (!origin) return step ? formatTime(time, step) : formatExactTime(time);
	const nanoseconds = origin[1] + Math.round(time);
	const digits = clamp(Math.ceil(9 - Math.log10(step ?? (nanoseconds % 1000 ? 1 : 1000))), 1, 9);
	const seconds = Math.floor(nanoseconds / 1e9);
	return `${origin[0] + seconds}.${String(nanoseconds - seconds * 1e9).padStart(9, "0").slice(0, digits)}`;
}

/** @param {number} bytes */
export function formatBytes(bytes) {
	const power = clamp(Math.floor(Math.log2(bytes) / 10), 0, 4);
	const size = bytes / 1024 ** power;
	if (!power) return formatCounted(Math.round(bytes), "byte");
	return `${size.toFixed(size < 10 ? 2 : Number(size < 100))} ${"KMGT"[power - 1]}B`;
}

/**
 * @param {number} weight
 * @param {Unit} unit
 */
export function formatWeight(weight, unit) {
	if (unit === "ns") return formatTime(weight);
	if (unit === "bytes") return formatBytes(weight);
	if (unit === "events") return `${compact.format(weight)} events`;
	return formatCounted(Math.round(weight), unit.slice(0, -1));
}

// Numbers as people read them.

/** @import { Unit } from "./data.js" */

const grouped = new Intl.NumberFormat("en-US");
const compact = new Intl.NumberFormat("en-US", { notation: "compact", maximumSignificantDigits: 3 });

/** @type {[number, string][]} */
const TIME_UNITS = [[1e9, "s"], [1e6, "ms"], [1e3, "\u00b5s"], [1, "ns"]];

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

/** @param {number} share From 0 to 1. */
export function formatShare(share) {
	if (share > 0 && share < 0.0005) return "<0.1%";
	return `${(100 * (share || 0)).toFixed(1)}%`;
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
 * @param {number} weight
 * @param {Unit} unit
 */
export function formatWeight(weight, unit) {
	if (unit === "ns") return formatTime(weight);
	if (unit === "events") return `${compact.format(weight)} events`;
	return `${formatCount(Math.round(weight))} ${weight === 1 ? unit.slice(0, -1) : unit}`;
}

/**
 * @param {number} change
 * @param {Unit} unit
 */
export function formatChange(change, unit) {
	return (change < 0 ? "\u2212" : "+") + formatWeight(Math.abs(change), unit);
}

// Building elements. Text only ever enters the page as text nodes, never as markup.

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {string} className
 * @param {(Node | string)[]} children
 */
export function make(tag, className = "", ...children) {
	const element = document.createElement(tag);
	if (className) element.className = className;
	element.append(...children);
	return element;
}

/**
 * @template {HTMLElement} Type
 * @param {string} id
 * @param {new () => Type} type
 */
export function find(id, type) {
	const element = document.getElementById(id);
	if (!(element instanceof type)) throw new Error(`the page has no ${type.name} #${id}`);
	return element;
}

/** @param {string} id */
export function part(id) {
	return find(id, HTMLElement);
}

/**
 * @param {string} className
 * @param {() => void} action
 * @param {(Node | string)[]} children
 */
export function button(className, action, ...children) {
	const element = make("button", className, ...children);
	element.addEventListener("click", action);
	return element;
}

/**
 * Text over a bar that shows a share from 0 to 1.
 * @param {string} text
 * @param {number} share
 */
export function meter(text, share) {
	const element = make("span", "meter", text);
	element.style.setProperty("--share", `${Math.min(100, 100 * share)}%`);
	return element;
}

/**
 * Binds keys, named as in KeyboardEvent.key with an optional "Shift+" before a named key.
 * @param {HTMLElement} element
 * @param {Record<string, () => void>} actions
 */
export function onKeys(element, actions) {
	element.addEventListener("keydown", (event) => {
		if (event.ctrlKey || event.metaKey || event.altKey) return;
		if (event.target instanceof HTMLInputElement && event.target !== element) return;
		const name = event.shiftKey && event.key.length > 1 ? `Shift+${event.key}` : event.key;
		if (!Object.hasOwn(actions, name)) return;
		event.preventDefault();
		event.stopPropagation();
		actions[name]();
	});
}

import js from "@eslint/js";
import globals from "globals";

export default [
	{ ignores: ["build*/", "cgprof-*/"] },
	js.configs.recommended,
	{
		rules: {
			eqeqeq: "error",
			"prefer-const": "error",
			"no-var": "error",
			"no-eval": "error",
			"no-implied-eval": "error",
			// Names from a profile must stay text.
			"no-restricted-properties": ["error",
				...["innerHTML", "outerHTML", "insertAdjacentHTML"].map((property) => ({ property }))],
		},
	},
	{ files: ["report/web/**"], languageOptions: { globals: globals.browser } },
	{ files: ["tests/**", "bench/**"], languageOptions: { globals: { ...globals.node, ...globals.browser } } },
];

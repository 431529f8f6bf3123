/*
 * The uncached source of rules: asks an image's tables and its architecture about one site. An
 * image's tables are opened when they are first needed, and closed again when many are open.
 */
#pragma once

#include "arch/arch.h"
#include "image/store/store.h"

/* A pc, in a form that is the same in every process. */
struct code_point {
	const struct arch *arch;
	image_id image;
	uint64_t offset;
	bool is_return;
	bool is_thumb;	     /* known only for a return address */
	bool ignores_tables; /* for a second try, where a table led nowhere */
	uint32_t tid;	     /* a live thread through which JIT code can be read, or 0 */
};

enum finding {
	FOUND_RULE,
	FOUND_UNSURE_TABLE, /* .debug_frame, which Go also gives code that switches stacks */
	FOUND_TRAMPOLINE,   /* code that is returned to, though nothing was called from it */
	/*
	 * The caller is on another stack, and the rule is only flags. RULE_LEAVES_STACK: fp points
	 * at a record there, the frame's own with RULE_HAS_FRAME_RECORD and else its caller's.
	 * RULE_ROOT: there is no caller.
	 */
	FOUND_SWITCH,
	FOUND_NO_RULE,
	FOUND_NO_IMAGE,
};

/* How many bytes before and after a point the same kind of point has the same rule. */
struct reach {
	uint16_t before;
	uint16_t after;
};

enum call_check {
	CALL_UNCHECKED,
	CALL_PRESENT,
	CALL_ABSENT,
	CALL_UNREADABLE,
};

struct objects;

struct objects *objects_new(struct image_store *images);
void objects_free(struct objects *objects);

/* Leaves `reach` alone where it cannot tell. */
enum finding objects_find_rule(struct objects *objects, const struct code_point *point,
			       struct string_set *expressions, struct rule *rule,
			       struct reach *reach);

/* The site of a point in a file, with its function. It lasts while few other files are opened. */
bool objects_find_site(struct objects *objects, const struct code_point *point, struct site *site);

/* Whether a call instruction ends at the point. */
enum call_check objects_check_call(struct objects *objects, const struct code_point *point);

/* Whether a file's call of execve ends at the point. */
bool objects_follows_exec_call(struct objects *objects, const struct code_point *point);

/* Keeps the recorder small: gives back the file pages that look-ups made resident. */
void objects_release_pages(struct objects *objects);

#include "image/points/function.h"

#include "base/suggest.h"
#include "base/text.h"
#include "image/points/describe.h"
#include "image/symbols/demangle.h"

#include <dwarf.h>
#include <inttypes.h>

enum {
	CANDIDATES_SHOWN = 8
};

typedef VECTOR(const struct symbol *) symbol_list;

/* The copies that match best so far. */
struct finding {
	struct survey *survey;
	struct typed_name name;
	const char *file;
	enum match best;
	struct function *function;
};

void function_fini(struct function *function)
{
	vector_fini(&function->copies);
}

static void find_symbols(const struct finding *finding, symbol_list *found)
{
	enum match best = MATCH_END;

	vector_for_each(symbol, &binary_symbols(finding->survey->binary)->all) {
		const enum match match = symbol->is_plt
						 ? MATCH_NONE
						 : typed_name_match(&finding->name, symbol->name);

		if (match < best || (symbol_role_of(symbol->name) == SYMBOL_COLD &&
				     !text_equal(symbol->name, finding->name.text)))
			continue;
		if (match > best)
			found->count = 0;
		best = match;
		if (!found->count || vector_last(found)->address != symbol->address)
			vector_push(found, symbol);
	}
}

static bool is_in_file(const struct finding *finding, const struct scope *scope)
{
	return !finding->file ||
	       path_matches(string_set_text(&finding->survey->paths, scope->declared.file),
			    finding->file);
}

static void add_copy(struct finding *finding, struct copy copy, enum match match)
{
	struct function *function = finding->function;

	if (!match || match < finding->best || !is_in_file(finding, copy_scope(copy)))
		return;
	if (match > finding->best)
		function->copies.count = 0;
	finding->best = match;
	vector_for_each(known, &function->copies)
		if (known->routine == copy.routine && known->scope == copy.scope)
			return;
	vector_push(&function->copies, copy);
}

static void add_scopes(struct finding *finding, struct routine *routine)
{
	CLEANUP(buffer_fini) struct buffer name = { 0 };

	for (uint32_t i = 0; i < routine->scopes.count; i++) {
		struct scope *scope = &routine->scopes.items[i];
		const char *plain = describe_string(&scope->die, DW_AT_name);

		if (!plain || !typed_name_may_be(&finding->name, plain))
			continue;
		buffer_clear(&name);
		survey_append_name(routine, scope, &name);

		const enum match match = typed_name_match(&finding->name, buffer_text(&name));

		/* An assembler name, as glibc uses, hides the plain one but is no qualifier. */
		add_copy(finding, (struct copy){ routine, i },
			 !match && text_equal(plain, finding->name.text) ? MATCH_WHOLE : match);
	}
}

static bool explain_absence(const struct finding *finding, struct error *error)
{
	struct binary *binary = finding->survey->binary;
	struct suggestion nearest = suggestion_for(finding->name.text);
	CLEANUP(string_set_fini) struct string_set names = { 0 };
	CLEANUP(buffer_fini) struct buffer name = { 0 };
	bool is_imported = false;

	vector_for_each(symbol, &binary_symbols(binary)->all) {
		if (symbol->is_plt) {
			is_imported |= typed_name_match(&finding->name, symbol->name) != MATCH_NONE;
			continue;
		}
		buffer_clear(&name);
		demangle_append(&name, symbol->name, NAME_SHORT);
		suggestion_offer(
			&nearest,
			string_set_text(&names, string_set_intern(&names, buffer_text(&name))));
	}
	error_set(error, "%s has no function '%s'%s%s", binary_file(binary)->path,
		  finding->name.text, finding->file ? " in " : "",
		  finding->file ? finding->file : "");
	if (is_imported)
		return error_remedy(error,
				    "it calls one in a library, so name that library with -x");
	if (nearest.best && !text_equal(nearest.best, finding->name.text))
		return error_remedy(error, "did you mean '%s'?", nearest.best);
	if (!binary_dwarf(binary))
		return error_remedy(error,
				    "it has no debug data, so a static or inlined function may "
				    "be hidden: build it with -g, or give --debug-dir");
	return error_remedy(error, "list the functions with cgprobe --funcs");
}

static void append_full_name(struct copy copy, struct buffer *out)
{
	CLEANUP(buffer_fini) struct buffer name = { 0 };

	survey_append_name(copy.routine, copy_scope(copy), &name);
	demangle_append(out, buffer_text(&name), NAME_FULL);
}

/* Clones and template instances are one function; overloads and statics of one name are not. */
static bool is_same_function(struct copy left, struct copy right)
{
	CLEANUP(buffer_fini) struct buffer left_name = { 0 }, right_name = { 0 };

	if (copy_scope(left)->declared.line && copy_scope(right)->declared.line)
		return same_line(copy_scope(left)->declared, copy_scope(right)->declared);
	if (left.routine != right.routine && left.routine->symbol && right.routine->symbol &&
	    text_equal(left.routine->symbol, right.routine->symbol))
		return false;
	append_full_name(left, &left_name);
	append_full_name(right, &right_name);
	return text_equal(buffer_text(&left_name), buffer_text(&right_name));
}

static void append_candidate(const struct survey *survey, struct copy copy, struct buffer *out)
{
	const struct scope *scope = copy_scope(copy);

	buffer_append_text(out, out->size ? ", " : "");
	append_full_name(copy, out);
	if (scope->declared.line)
		buffer_printf(out, " at %s:%u",
			      text_base_name(string_set_text(&survey->paths, scope->declared.file)),
			      scope->declared.line);
	else
		buffer_printf(out, " at 0x%" PRIx64, scope->entry);
}

static bool check_one_function(const struct finding *finding, struct error *error)
{
	CLEANUP(vector_fini) VECTOR(struct copy) distinct = { 0 };
	CLEANUP(buffer_fini) struct buffer list = { 0 };

	vector_for_each(copy, &finding->function->copies) {
		bool is_new = true;

		vector_for_each(known, &distinct)
			is_new = is_new && !is_same_function(*known, *copy);
		if (is_new && distinct.count < CANDIDATES_SHOWN)
			append_candidate(finding->survey, *copy, &list);
		if (is_new)
			vector_push(&distinct, *copy);
	}
	if (distinct.count == 1)
		return true;
	error_set(error, "'%s' is ambiguous, with %zu candidates: %s%s", finding->name.text,
		  distinct.count, buffer_text(&list),
		  distinct.count > CANDIDATES_SHOWN ? ", ..." : "");
	return error_remedy(error, "add its class or parameters, or write FILE:%s or FILE:LINE",
			    finding->name.text);
}

static bool refuse_indirect(const char *name, struct error *error)
{
	error_set(error, "'%s' only chooses, at start-up, which of several versions will run",
		  name);
	return error_remedy(error, "list those with cgprobe --funcs '*%s*'", name);
}

static bool collect_copies(struct finding *finding, enum thoroughness thoroughness,
			   struct error *error)
{
	CLEANUP(vector_fini) symbol_list symbols = { 0 };
	CLEANUP(vector_fini) routine_list routines = { 0 };

	find_symbols(finding, &symbols);
	if (thoroughness == FIND_ALL_COPIES || !symbols.count)
		survey_find_name(finding->survey, &finding->name, &routines);
	vector_for_each(symbol, &symbols) {
		if ((*symbol)->is_indirect)
			return refuse_indirect(finding->name.text, error);
		if (thoroughness == FIND_NEAR_SYMBOL)
			survey_find_name_near(finding->survey, &finding->name, (*symbol)->address,
					      &routines);
	}
	vector_for_each(routine, &routines)
		add_scopes(finding, *routine);
	/* An alias, or code with no debug data, is known by its symbol alone. */
	vector_for_each(symbol, &symbols)
		add_copy(finding, (struct copy){ survey_routine_of(finding->survey, *symbol), 0 },
			 typed_name_match(&finding->name, (*symbol)->name));
	return finding->function->copies.count || explain_absence(finding, error);
}

bool function_find(struct function *function, struct survey *survey, const char *name,
		   const char *file, enum thoroughness thoroughness, struct error *error)
{
	struct finding finding = { .survey = survey, .file = file, .function = function };

	*function = (struct function){ 0 };
	typed_name_init(&finding.name, name);

	const bool found = collect_copies(&finding, thoroughness, error) &&
			   check_one_function(&finding, error);

	typed_name_fini(&finding.name);
	if (!found)
		return false;
	vector_for_each(copy, &function->copies) {
		if (!routine_decode(copy->routine, survey->binary, error))
			return false;
		if (copy_scope(*copy)->declared.line)
			function->declared = copy_scope(*copy)->declared;
	}
	return true;
}

const struct symbol *function_find_symbol(struct survey *survey, const char *name, const char *file,
					  struct error *error)
{
	CLEANUP(function_fini) struct function function = { 0 };
	CLEANUP(buffer_fini) struct buffer list = { 0 };
	const struct symbols *symbols = binary_symbols(survey->binary);
	const struct symbol *only = NULL;
	size_t count = 0;

	if (!function_find(&function, survey, name, file, FIND_NEAR_SYMBOL, error))
		return NULL;
	vector_for_each(copy, &function.copies) {
		if (copy->scope)
			continue;
		vector_for_each(range, &copy_scope(*copy)->ranges) {
			const struct symbol *symbol = symbols_find(symbols, range->address);

			if (symbol && text_equal(symbol->name, name))
				return symbol;
			if (symbol && symbol_role_of(symbol->name) == SYMBOL_ENTRY &&
			    symbol != only) {
				buffer_printf(&list, "%s%s", count++ ? ", " : "", symbol->name);
				only = symbol;
			}
		}
	}
	if (count == 1)
		return only;
	if (count) {
		error_set(error, "'%s' is ambiguous, since it was compiled as %s", name,
			  buffer_text(&list));
		error_remedy(error, "count the offset from one of those");
	} else {
		error_set(error, "'%s' was inlined everywhere, so no offset counts from it", name);
		error_remedy(error, "name a line instead, as %s:2", name);
	}
	return NULL;
}

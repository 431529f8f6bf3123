#include "unwind/chains/edges.h"

#include "base/text.h"

enum {
	JUMP_DEPTH_LIMIT = 3,
	SCAN_SIZE_LIMIT = 32 * 1024, /* of all the functions that one verdict reads */
};

/* The way from a call's target to the callee, through tail calls. */
struct jump_search {
	const struct arch *arch;
	struct binary *binary;
	uint64_t callee; /* 0 if it is in another image */
	uint64_t allowance;
};

static struct binary *locate(const struct edges *edges, image_id image, uint64_t offset,
			     uint64_t *address)
{
	const struct catalog *catalog = image_store_catalog(edges->images);
	const uint32_t kind = catalog_image(catalog, image)->kind;
	struct binary *binary = kind == IMAGE_FILE || kind == IMAGE_VDSO
					? image_store_binary(edges->images, image)
					: NULL;

	return binary && elf_file_offset_to_address(binary_file(binary), offset, address) ? binary
											  : NULL;
}

static bool find_bounds(struct binary *binary, uint64_t address, struct function_bounds *bounds)
{
	return binary_function_bounds(binary, address, bounds) &&
	       bounds->source != BOUNDS_FROM_EXIDX;
}

struct binary *edges_locate(const struct edges *edges, frame_id id, uint64_t *address)
{
	const struct frame frame = *catalog_frame(image_store_catalog(edges->images), id);

	return locate(edges, frame.image, frame_code_offset(&frame), address);
}

struct function_start edges_function(const struct edges *edges, frame_id id)
{
	struct function_bounds bounds;
	uint64_t address;
	struct binary *binary = edges_locate(edges, id, &address);

	return (struct function_start){
		.image = catalog_frame(image_store_catalog(edges->images), id)->image,
		.address = binary && find_bounds(binary, address, &bounds) ? bounds.start : 0,
	};
}

bool edges_decode(const struct edges *edges, const struct arch *arch, image_id image,
		  uint64_t offset, struct instruction *instruction)
{
	uint64_t address;
	struct binary *binary = locate(edges, image, offset, &address);

	if (!binary)
		return false;

	const struct code code = elf_file_code_at(binary_file(binary), address);

	return arch->decode(&code, address, binary_code_kind(binary, address) == CODE_THUMB,
			    instruction);
}

// NOLINTNEXTLINE(misc-no-recursion): bounded by JUMP_DEPTH_LIMIT
static enum edge_verdict follow_jumps(struct jump_search *search, uint64_t target, unsigned depth)
{
	struct function_bounds bounds;

	if (!find_bounds(search->binary, target, &bounds))
		return EDGE_OPEN;
	if (bounds.start == search->callee)
		return EDGE_PROVEN;
	if (depth == JUMP_DEPTH_LIMIT || bounds.end - target > search->allowance)
		return EDGE_OPEN;
	search->allowance -= bounds.end - target;

	const struct code code = elf_file_code_at(binary_file(search->binary), target);
	const bool is_thumb = binary_code_kind(search->binary, target) == CODE_THUMB;
	enum edge_verdict verdict = EDGE_REFUTED;
	struct instruction next = { 0 };

	for (uint64_t at = target; at < bounds.end && verdict != EDGE_PROVEN; at += next.length) {
		if (!search->arch->decode(&code, at, is_thumb, &next))
			return EDGE_OPEN;
		if (next.flow != FLOW_JUMP ||
		    (next.has_target && next.target >= bounds.start && next.target < bounds.end))
			continue;

		const enum edge_verdict onward =
			next.has_target ? follow_jumps(search, next.target, depth + 1) : EDGE_OPEN;

		verdict = MIN(verdict, onward);
	}
	/* Hand-written code can run on into the next function. */
	return next.flow == FLOW_NEXT ? MIN(verdict, EDGE_OPEN) : verdict;
}

static bool stub_names(const struct edges *edges, const struct symbol *stub,
		       struct function_start callee)
{
	const struct symbols *symbols =
		binary_symbols(image_store_binary(edges->images, callee.image));
	const struct symbol *end = symbols->all.items + symbols->all.count;

	for (const struct symbol *alias = symbols_find(symbols, callee.address);
	     alias && alias < end && alias->address == callee.address; alias++)
		if (text_starts_with(stub->name, alias->name) &&
		    stub->name[strlen(alias->name)] == '@')
			return true;
	return false;
}

static enum edge_verdict judge(const struct edges *edges, const struct arch *arch, frame_id caller,
			       frame_id callee)
{
	const struct frame frame = *catalog_frame(image_store_catalog(edges->images), caller);
	const bool is_thumb = frame.flags & FRAME_IS_THUMB;
	uint64_t inside, target;
	struct binary *binary = locate(edges, frame.image, frame_code_offset(&frame), &inside);

	if (!binary || !(frame.flags & FRAME_IS_RETURN) || binary_file(binary)->arch != arch->id)
		return EDGE_OPEN;

	const struct code code = elf_file_code_at(binary_file(binary), inside);
	const struct function_start function = edges_function(edges, callee);
	struct jump_search search = {
		.arch = arch,
		.binary = binary,
		.callee = function.image == frame.image ? function.address : 0,
		.allowance = SCAN_SIZE_LIMIT,
	};

	if (!code.size)
		return EDGE_OPEN;
	if (!arch->follows_call(&code, inside + 1, is_thumb))
		return EDGE_REFUTED;
	if (!arch_call_target(arch, &code, inside + 1, is_thumb, &target) ||
	    (function.image == frame.image && !function.address))
		return EDGE_OPEN;

	const struct symbol *stub = symbols_find(binary_symbols(binary), target);

	if (stub && stub->is_plt && function.address && stub_names(edges, stub, function))
		return EDGE_PROVEN;
	return follow_jumps(&search, target, 0);
}

enum edge_verdict edges_judge(struct edges *edges, const struct arch *arch, frame_id caller,
			      frame_id callee)
{
	const uint64_t key = (uint64_t)caller << 32 | callee;
	enum edge_verdict verdict = (enum edge_verdict)map_get(&edges->verdicts, key);

	if (!verdict) {
		verdict = judge(edges, arch, caller, callee);
		map_set(&edges->verdicts, key, verdict);
	}
	return verdict;
}

void edges_cut_unproven(struct edges *edges, const struct arch *arch, struct walk *walk)
{
	const struct catalog *catalog = image_store_catalog(edges->images);

	if (walk->end == STACK_ROOT || !walk->was_refused || !walk->has_guess)
		return;
	for (size_t i = walk->guess.index + 1; i < walk->frames.count; i++) {
		const frame_id caller = walk->frames.items[i].frame;
		const frame_id callee = walk->frames.items[i - 1].frame;

		if (catalog_frame(catalog, caller)->method == FRAME_BY_INSTRUCTIONS &&
		    catalog_image(catalog, catalog_frame(catalog, callee)->image)->kind !=
			    IMAGE_JIT &&
		    edges_judge(edges, arch, caller, callee) != EDGE_PROVEN) {
			walk->frames.count = i;
			walk->end = STACK_NO_RULE;
		}
	}
}

static frame_id find_between(const struct edges *edges, const struct arch *arch, frame_id caller,
			     frame_id callee)
{
	struct catalog *catalog = image_store_catalog(edges->images);
	const struct function_start wanted = edges_function(edges, callee);
	struct frame frame = *catalog_frame(catalog, caller);
	uint64_t inside, start, found = 0;
	struct binary *binary = edges_locate(edges, caller, &inside);
	struct function_bounds bounds;
	struct instruction next;

	if (!binary || !wanted.address || wanted.image != frame.image ||
	    (frame.flags & FRAME_IS_THUMB))
		return 0;

	const struct code code = elf_file_code_at(binary_file(binary), inside);

	if (!arch_call_target(arch, &code, inside + 1, false, &start) ||
	    !find_bounds(binary, start, &bounds) || bounds.start != start ||
	    bounds.end - start > SCAN_SIZE_LIMIT)
		return 0;
	for (uint64_t at = start; at < bounds.end; at += next.length) {
		if (!arch->decode(&code, at, false, &next))
			return 0;
		if (next.flow == FLOW_CALL && next.has_target && next.target == wanted.address)
			found = found ? start : at + next.length;
	}
	frame.method = FRAME_BY_INSTRUCTIONS;
	frame.flags = found == start ? 0 : FRAME_IS_RETURN;
	return found && elf_file_address_to_offset(binary_file(binary), found, &frame.offset)
		       ? catalog_intern_frame(catalog, &frame)
		       : 0;
}

frame_id edges_find_between(struct edges *edges, const struct arch *arch, frame_id caller,
			    frame_id callee)
{
	const uint64_t key = (uint64_t)caller << 32 | callee;

	if (!map_get(&edges->between, key))
		map_set(&edges->between, key,
			(uint64_t)find_between(edges, arch, caller, callee) + 1);
	return (frame_id)(map_get(&edges->between, key) - 1);
}

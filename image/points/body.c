#include "image/points/body.h"

#include "arch/arch.h"
#include "base/sorted.h"
#include "image/elf/tables.h"

#include <inttypes.h>

enum {
	FUNCTION_SIZE_LIMIT = 16 * 1024 * 1024
};

uint32_t body_node_at(const struct body *body, uint64_t address)
{
	const size_t index = sorted_count_below(&body->nodes, address);

	return index < body->nodes.count && body->nodes.items[index].address == address
		       ? (uint32_t)index
		       : NO_NODE;
}

static bool decode_range(struct body *body, struct binary *binary, struct address_range range,
			 struct error *error)
{
	const struct arch *arch = arch_by_id(binary_file(binary)->arch);
	const struct cursor bytes = elf_file_at_address(binary_file(binary), range.address);
	const struct code code = { bytes.at, cursor_left(&bytes), range.address };

	if (!arch)
		return error_set(error, "the instructions of this architecture cannot be read");
	if (range.end - range.address > MIN(code.size, FUNCTION_SIZE_LIMIT)) {
		error_set(error, "%s does not hold the code at 0x%" PRIx64,
			  binary_file(binary)->path, range.address);
		return error_remedy(error, "give the binary itself rather than its debug file");
	}
	for (uint64_t address = range.address; address < range.end;) {
		const enum code_kind kind =
			arch->has_mapping_symbols ? binary_code_kind(binary, address) : CODE_NATIVE;
		struct flow_node node = { .address = address };

		if (kind == CODE_DATA ||
		    !arch->decode(&code, address, kind == CODE_THUMB, &node.instruction)) {
			address += arch->instruction_alignment;
			continue;
		}
		vector_push(&body->nodes, node);
		address += node.instruction.length;
	}
	return true;
}

static void relocate_node(const struct elf_file *file, struct flow_node *node,
			  const struct elf_relocation *relocation, uint64_t place,
			  struct elf_symbol symbol)
{
	struct instruction *instruction = &node->instruction;
	const struct arch *arch = arch_by_id(file->arch);
	const uint64_t end = node->address + instruction->length;

	if (!instruction->has_target || place >= end)
		return;
	/* Without an addend, the instruction's bytes held it. */
	if (relocation->has_addend)
		instruction->target = symbol.address + relocation->addend +
				      (arch->branches_count_from_end ? end - place : 0);
	else
		instruction->target += arch_code_address(arch, symbol.address) - place;
	instruction->has_target = symbol.is_defined;
	node->outside_target = symbol.is_defined ? NULL : symbol.name;
}

/* In a module, calls and jumps that leave a section get their target only as it is loaded. */
static void relocate(struct body *body, const struct elf_file *file)
{
	vector_for_each(section, &file->sections) {
		if (!elf_section_has_relocations(section) ||
		    section->info >= file->sections.count ||
		    !elf_section_is_code(&file->sections.items[section->info]))
			continue;

		const struct elf_symbol_table symbols = elf_symbol_table_for(file, section);
		struct cursor entries = elf_file_section_bytes(file, section);
		struct elf_relocation relocation;

		while (elf_relocation_next(file, section, &entries, &relocation)) {
			const uint64_t place =
				file->sections.items[section->info].address + relocation.offset;
			const size_t through = sorted_count_through(&body->nodes, place);

			if (through)
				relocate_node(file, &body->nodes.items[through - 1], &relocation,
					      place, elf_symbol_at(&symbols, relocation.symbol));
		}
	}
}

static void link_nodes(struct body *body)
{
	vector_for_each(node, &body->nodes) {
		const struct instruction *instruction = &node->instruction;
		const bool goes_on = instruction->flow == FLOW_NEXT ||
				     instruction->flow == FLOW_CALL || instruction->conditional;

		node->edges[0].to =
			goes_on ? body_node_at(body, node->address + instruction->length) : NO_NODE;
		node->edges[1].to = instruction->flow == FLOW_JUMP && instruction->has_target
					    ? body_node_at(body, instruction->target)
					    : NO_NODE;
	}
}

struct visit {
	uint32_t node;
	uint32_t next_edge;
};

/* Depth first, so that an edge to a node still on the path is one that closes a loop. */
static void reach_from(struct body *body, uint32_t root, bool *on_path)
{
	CLEANUP(vector_fini) VECTOR(struct visit) path = { 0 };
	struct flow_node *nodes = body->nodes.items;

	nodes[root].is_root = nodes[root].is_reached = on_path[root] = true;
	body->root_count++;
	vector_push(&path, (struct visit){ root, 0 });
	while (path.count) {
		struct visit *visit = &vector_last(&path);

		if (visit->next_edge == ARRAY_COUNT(nodes->edges)) {
			on_path[visit->node] = false;
			path.count--;
			continue;
		}

		struct edge *edge = &nodes[visit->node].edges[visit->next_edge++];

		if (edge->to == NO_NODE)
			continue;
		edge->is_back = on_path[edge->to];
		nodes[edge->to].back_edges_in += edge->is_back;
		nodes[edge->to].forward_edges_in += !edge->is_back;
		if (!nodes[edge->to].is_reached) {
			nodes[edge->to].is_reached = on_path[edge->to] = true;
			vector_push(&path, (struct visit){ edge->to, 0 });
		}
	}
}

static bool is_padding(const struct elf_file *file, const struct flow_node *node)
{
	return arch_by_id(file->arch)
		->is_padding(elf_file_at_address(file, node->address), node->instruction.length);
}

bool body_init(struct body *body, struct binary *binary, const range_list *ranges,
	       struct error *error)
{
	const struct elf_file *file = binary_file(binary);

	*body = (struct body){ 0 };
	vector_for_each(range, ranges)
		if (!decode_range(body, binary, *range, error))
			return false;
	sorted_sort(&body->nodes);
	if (file->type == ET_REL)
		relocate(body, file);
	link_nodes(body);

	AUTO_FREE bool *on_path = xcalloc(body->nodes.count, sizeof *on_path);
	const uint32_t entry = body_node_at(body, ranges->items[0].address);

	if (entry == NO_NODE)
		return error_set(error, "there is no instruction at 0x%" PRIx64,
				 ranges->items[0].address);
	reach_from(body, entry, on_path);
	for (uint32_t i = 0; i < body->nodes.count; i++)
		if (!body->nodes.items[i].is_reached && !is_padding(file, &body->nodes.items[i]))
			reach_from(body, i, on_path);
	return true;
}

void body_fini(struct body *body)
{
	vector_fini(&body->nodes);
}

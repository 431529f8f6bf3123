/* The instructions of one compiled function, and the ways in which control passes between them. */
#pragma once

#include "arch/code.h"
#include "image/binary.h"

#define NO_NODE UINT32_MAX

struct address_range {
	uint64_t address;
	uint64_t end;
};

typedef VECTOR(struct address_range) range_list;

struct edge {
	uint32_t to;  /* or NO_NODE */
	bool is_back; /* it closes a loop */
};

struct flow_node {
	uint64_t address;
	struct instruction instruction;
	const char *outside_target; /* in a module, the undefined symbol that it calls */
	struct edge edges[2];	    /* to the next instruction, and to a jump's target */
	uint32_t forward_edges_in;
	uint32_t back_edges_in;
	bool is_reached; /* false for padding */
	bool is_root;	 /* the entry, a case of a switch table, or a landing pad */
};

struct body {
	VECTOR(struct flow_node) nodes; /* by address */
	uint32_t root_count;
};

/* The first range starts at the entry. */
bool body_init(struct body *body, struct binary *binary, const range_list *ranges,
	       struct error *error);
void body_fini(struct body *body);

/* The instruction that starts exactly there, or NO_NODE. */
uint32_t body_node_at(const struct body *body, uint64_t address);

/* Whether the node is a direct jump to another function. */
static inline bool node_jumps_out(const struct flow_node *node)
{
	return node->instruction.flow == FLOW_JUMP && node->edges[1].to == NO_NODE &&
	       (node->instruction.has_target || node->outside_target);
}

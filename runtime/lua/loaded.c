#include "runtime/lua/loaded.h"

enum {
	NODE_BITS_LIMIT = 13, /* a larger table is data, and no module */
	NODE_LIMIT = 24 * 1024,
	/* The index is renewed so often that each sample pays for this many nodes. */
	NODES_PER_SAMPLE = 16,
	SMALL_NODE_COUNT = 2048, /* a thread that changes interpreters reads so many each time */
};

/* The words of the thread's memo. Its index has each function's node, and that node's module. */
enum lua_memo {
	MEMO_GLOBAL,
	MEMO_LOADED, /* the registry's node for package.loaded, or 0 */
	MEMO_DEBT,   /* of nodes that were read */
	MEMO_AGE,    /* of the first index, in samples */
};

struct nodes {
	uint64_t start;
	uint64_t end;
};

/* Those of the table that a value holds, or none. */
static struct nodes nodes_of(const struct lua_process *process, uint64_t value)
{
	const uint64_t table = lua_value(process, value, LUA_TYPE_TABLE);

	if (!table || lua_byte(process, table, LUA_OBJECT_TYPE) != LUA_TYPE_TABLE)
		return (struct nodes){ 0 };

	const unsigned bits = lua_byte(process, table, LUA_TABLE_NODE_BITS);
	const uint64_t start = lua_word(process, table, LUA_TABLE_NODES);

	if (bits > NODE_BITS_LIMIT)
		return (struct nodes){ 0 };
	return (struct nodes){ start, start + (lua_offset(process, LUA_NODE_SIZE) << bits) };
}

static bool has_node(const struct lua_process *process, struct nodes nodes, uint64_t node)
{
	return nodes.start <= node && node < nodes.end &&
	       (node - nodes.start) % lua_offset(process, LUA_NODE_SIZE) == 0;
}

/* A TString, or 0. */
static uint64_t key_of(const struct lua_process *process, uint64_t node)
{
	return (lua_byte(process, node, LUA_NODE_KEY_TYPE) & LUA_TYPE_MASK) == LUA_TYPE_STRING
		       ? lua_word(process, node, LUA_NODE_KEY)
		       : 0;
}

/* Takes the first of the nodes, or returns 0. */
static uint64_t next_node(const struct lua_process *process, struct nodes *nodes)
{
	const uint64_t node = nodes->start;

	if (node >= nodes->end || process->memory->failed ||
	    process->memo->words[MEMO_DEBT]++ >= NODE_LIMIT)
		return 0;
	nodes->start += lua_offset(process, LUA_NODE_SIZE);
	return node;
}

static struct nodes registry_nodes(const struct lua_process *process)
{
	return nodes_of(process, process->memo->words[MEMO_GLOBAL] +
					 lua_offset(process, LUA_GLOBAL_REGISTRY));
}

static bool is_loaded_node(const struct lua_process *process, uint64_t node)
{
	return lua_value(process, node, LUA_TYPE_TABLE) &&
	       lua_string_is(process, key_of(process, node), "_LOADED");
}

static bool knows_loaded(const struct lua_process *process)
{
	const uint64_t node = process->memo->words[MEMO_LOADED];

	return has_node(process, registry_nodes(process), node) && is_loaded_node(process, node);
}

static uint64_t find_loaded(const struct lua_process *process)
{
	struct nodes nodes = registry_nodes(process);
	uint64_t node;

	while ((node = next_node(process, &nodes)) && !is_loaded_node(process, node))
		;
	return node;
}

/* Of several names the first wins, as in a traceback. */
static void index_node(const struct lua_process *process, uint64_t node, uint64_t module)
{
	const uint64_t function = lua_value(process, node, LUA_TYPE_FUNCTION);
	struct map *index = &process->memo->index;

	if (function && key_of(process, node) && !map_get(index, function)) {
		map_set(index, function, node);
		map_set(index, node, module);
	}
}

static void renew_index(const struct lua_process *process)
{
	uint64_t *memo = process->memo->words;

	map_fini(&process->memo->index);
	memo[MEMO_DEBT] = 0;
	if (!knows_loaded(process))
		memo[MEMO_LOADED] = find_loaded(process);
	if (!memo[MEMO_LOADED])
		return;

	struct nodes modules = nodes_of(process, memo[MEMO_LOADED]);

	for (uint64_t module; (module = next_node(process, &modules));) {
		if (!key_of(process, module))
			continue;

		struct nodes fields = nodes_of(process, module);

		index_node(process, module, module);
		for (uint64_t field; (field = next_node(process, &fields));)
			index_node(process, field, module);
		lua_recover(process);
	}
}

void lua_loaded_prepare(const struct lua_process *process, uint64_t global)
{
	uint64_t *memo = process->memo->words;
	const uint64_t age = memo[MEMO_AGE]++;

	memo[MEMO_DEBT] -= MIN(memo[MEMO_DEBT], NODES_PER_SAMPLE);
	/* A program defines most of its functions as it starts. */
	if (!memo[MEMO_DEBT] || (age & (age - 1)) == 0 ||
	    (memo[MEMO_GLOBAL] != global && memo[MEMO_DEBT] < SMALL_NODE_COUNT)) {
		memo[MEMO_GLOBAL] = global;
		renew_index(process);
	} else if (memo[MEMO_GLOBAL] != global || !knows_loaded(process)) {
		memo[MEMO_LOADED] = 0;
	}
	if (!lua_recover(process))
		memo[MEMO_LOADED] = 0;
}

bool lua_loaded_append_name(const struct lua_process *process, uint64_t function,
			    struct buffer *text)
{
	const uint64_t loaded = process->memo->words[MEMO_LOADED];
	const uint64_t field = map_get(&process->memo->index, function);
	const uint64_t module = field ? map_get(&process->memo->index, field) : 0;

	if (!loaded || !module || !has_node(process, nodes_of(process, loaded), module) ||
	    (field != module && !has_node(process, nodes_of(process, module), field)) ||
	    lua_value(process, field, LUA_TYPE_FUNCTION) != function)
		return false;
	if (field != module && !lua_string_is(process, key_of(process, module), "_G")) {
		if (!lua_append_string(process, key_of(process, module), text))
			return false;
		buffer_append_byte(text, '.');
	}
	return lua_append_string(process, key_of(process, field), text);
}

# Checks the trees of a text report, the second file, against the folded stacks in the first: every
# edge is a call in some stack, and no node's children together weigh more than it does. Prints each
# fault, and then the number of edges. Set upward=1 where a node's children are its callers, and
# fractal=1 where shares are of the parent.
function check_edge(parent, child) {
	edges++
	if (!((upward ? child ";" parent : parent ";" child) in calls))
		print "line " FNR ": no stack has the edge from " parent " to " child
}

# Shares are rounded to 0.01, so each child may seem 0.005 heavier and its parent as much lighter.
function add_child(parent, share) {
	sum[parent] += share - 0.005
	if (sum[parent] > (fractal ? 100 : weight[parent]) + 0.005)
		print "line " FNR ": the children of " name[parent] " weigh more than its " weight[parent]
}

NR == FNR {
	count = split($1, frames, ";")
	for (i = 1; i < count; i++)
		calls[frames[i] ";" frames[i + 1]] = 1
	next
}

/^#/ || /called by/ || /^[ |]*$/ { next }

# A row: its first share is what its tree may hold.
/^ *[0-9.]+% / {
	depth = column[0] = sum[0] = 0
	name[0] = "the row"
	weight[0] = $1 + 0
	next
}

{
	match($0, /[a-z]/)
	at = RSTART
	split(substr($0, at), words, " ")
	share = match($0, /[0-9.]+%/) ? substr($0, RSTART, RLENGTH) + 0 : ""
	# A branch hangs from the last name that begins where its own line does.
	if (share != "") {
		branch = RSTART - 3
		while (depth && column[depth] > branch + 1)
			depth--
		add_child(depth, share)
		at = branch + 11
	}
	if (depth)
		check_edge(name[depth], words[1])
	depth++
	name[depth] = words[1]
	column[depth] = at
	weight[depth] = share == "" ? weight[depth - 1] : share
	sum[depth] = 0
}

END { print edges + 0 " edges" }

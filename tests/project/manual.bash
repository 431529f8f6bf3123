# Reads the manual's fenced blocks. ```sh is run as it stands, ```sh guest as root in a guest, and
# ```sh manual needs a person or another machine.

# blocks_of PAGE LABEL
blocks_of() {
	awk -v fence="\`\`\`$2" '/^```/ { inside = $0 == fence; next } inside' "$1"
}

manual_pages() { printf '%s\n' "$SOURCE/README.md" "$SOURCE"/docs/*.md "$SOURCE"/docs/*/*.md; }

# page_name PAGE: a name that no other page has, such as guides-traces.
page_name() {
	local path=${1%.md}
	echo "$(basename "${path%/*}")-${path##*/}"
}

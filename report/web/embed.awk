# Turns the page's source files into C strings, so that building needs no JavaScript tools.
# Usage: awk -f embed.awk name=FIRST FILE... name=SECOND FILE...
#
# The modules of one string become one script: import lines and the word "export" are dropped. So
# an import takes one line, top-level names are unique, and a module follows those that it imports.

BEGIN { printf "#include \"report/web/assets.h\"\n" }

name != current {
	printf "%s\nconst char %s[] =\n", current == "" ? "" : ";", name
	current = name
}

FILENAME ~ /\.js$/ {
	if (/^import /)
		next
	sub(/^export /, "")
}

{
	gsub(/[\\"?]/, "\\\\&")
	printf "\t\"%s\\n\"\n", $0
}

END { print ";" }

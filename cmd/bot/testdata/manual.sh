# The shell that docs_run_test.go types a page into. $RIG is an empty folder, and
# $MODEL a server that stands in for Anthropic.
set -eo pipefail
umask 077
PAGE=$RIG/work/bot
export HOME=$RIG/user TMPDIR=$RIG/tmp PI_CODING_AGENT_DIR=$RIG/pi GIT_CONFIG_NOSYSTEM=1
mkdir -p "$PAGE/bin" "$HOME" "$TMPDIR" "$PI_CODING_AGENT_DIR" "$RIG/log"
echo '{"providers": {"anthropic": {"baseUrl": "'"$MODEL"'"}}}' >"$PI_CODING_AGENT_DIR/models.json"
cp -R ../../examples "$PAGE/"
ln -s "$(command -v bot)" "$PAGE/bin/bot"
umask 022
set +e

# step LINE EXIT COMMAND
step() {
	eval "$3" >"$RIG/log/$1.out" 2>&1
	local status=$?
	printf %s $status >"$RIG/log/$1.exit"
	[ $status = "$2" ] || exit
}

# save PATH TEXT
save() {
	mkdir -p "$(dirname "$1")" && printf %s "$2" >"$1" && if [[ $2 = '#!'* ]]; then chmod +x "$1"; fi
}

# The rest are for a page's hidden commands.

# needs PROGRAM|landlock skips the rest of the page without it.
needs() {
	if [ "$1" = landlock ]; then [ "$LANDLOCK" -ge 4 ]; else command -v "$1"; fi && return
	printf %s "$1" >"$RIG/log/lacking"
	exit
}

# model gives the home a default intelligence.
model() {
	export ANTHROPIC_API_KEY=not-a-real-key
	bot init
}

# assembly NAME/FLOW makes ./NAME, a renamed copy of the changelog example, and
# gives it this folder to work in.
assembly() {
	cp -R examples/changelog/assembly "${1%/*}" && mv "${1%/*}/flows/draft" "${1%/*}/flows/${1#*/}" && workspace .
}

# installed NAME/FLOW also puts it in the home, with a model.
installed() {
	model && assembly "$1" && bot assembly install "./${1%/*}"
}

# workspace DIR gives such an assembly twelve items.
workspace() {
	local n
	mkdir -p "$1/changes" && for n in {1..12}; do echo "Change $n." >"$1/changes/i$n.md"; done
}

# commit DIR makes it a git repository.
commit() {
	git -C "$1" init -q && git -C "$1" add . && git -C "$1" -c user.name=a -c user.email=a@example.com commit -qm Start
}

# document PATH FRONTMATTER [BODY]
document() {
	save "$1" "---"$'\n'"$2"$'\n---\n'"$3"
}

# failing NAME has that assembly reject the items i2, i4 and i5.
failing() {
	save "$1/subflows/headline/01-write/before" '#!/bin/sh
id=$(grep -o "i[0-9][0-9]*" "$INPUT/request.json" | head -1)
case $id in i2 | i5) echo "$id.pdf is empty" ;; i4) echo "no title" ;; *) exit 0 ;; esac
exit 1'
}

# faulty NAME makes an assembly with a slot and a misspelt key.
faulty() {
	document "$1/ASSEMBLY.md" 'slots: {kb: the knowledge base}' &&
		document "$1/flows/f/FLOW.md" 'description: Read' &&
		document "$1/flows/f/01-read.md" 'retires: 1' Read.
}

# published DIR URL has git find a repository that holds DIR at that address.
published() {
	mkdir "$RIG/remote" && cp -R "$1" "$RIG/remote/" && commit "$RIG/remote" &&
		git config --global "url.file://$RIG/remote.insteadOf" "$2"
}

# editing NAME has each item of that assembly change the workspace.
editing() {
	save "$1/subflows/headline/01-write/success" $'#!/bin/sh\ncp "$OUTPUT" "$(mktemp line.XXXXXX)"'
}

# backdate NAME renames the home's first run.
backdate() {
	local runs=(~/.local/share/bot/runs/*/)
	mv "${runs[0]}" ~/.local/share/bot/runs/"$1"
}

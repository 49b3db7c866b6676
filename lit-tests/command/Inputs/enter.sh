# shellcheck shell=bash
# source enter.sh BUILD_FOLDER INPUTS PROJECT [NAME]: installs Sluice into a new folder, moves it, and puts it on the
# path. Then enters a copy of that project of INPUTS, under the name. Results belong in $out, beside the project.

top=$(mktemp -d)
trap 'rm -rf "$top"' EXIT
cmake --install "$1" --prefix "$top/staged" > /dev/null
mv "$top/staged" "$top/prefix"
out=$top/out
mkdir "$out" "$top/tmp"
export PATH=$top/prefix/bin:$PATH TMPDIR=$top/tmp
project=$top/${4:-$3}
cp -r "$2/$3" "$project"
cd "$project" || return

describe_project() {
  find "$project" -printf '%p %y %m %s %T@\n' | sort
}

remember_project() {
  describe_project > "$out/project"
}

# The project is as it was remembered, and the command has left no temporary folder.
is_untouched() {
  describe_project | diff "$out/project" - && [[ -z $(find "$top/tmp" -maxdepth 1 -name 'sluice-*') ]]
}

# exits_with STATUS COMMAND...: prints both of the command's streams.
exits_with() {
  local status=0
  "${@:2}" 2>&1 || status=$?
  ((status == $1))
}

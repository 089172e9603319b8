# shellcheck shell=sh
# What the simulated sites share. Each is one script, linked under the name of every tool that it stands for.
#
# A site's state is two files in the home directory, `queue` and `accounting`, with a line for each job:
#
#   ID STATE NAME [USER [SUBMITTED [REASON]]]
#
# STATE is pending, held, running, completed, failed or cancelled, or on Grid Engine error.
# SUBMITTED counts seconds from $SITE_EPOCH. `-` is the default. Each action is added to the file `acted`.
tool=${0##*/}

# each_job FILE OWNER ID PROGRAM runs an awk PROGRAM on the jobs in FILE, or on those of one OWNER or ID.
each_job() {
  awk -v owner="$2" -v wanted="$3" '
    function given(field, otherwise) { return field == "" || field == "-" ? otherwise : field }
    {
      id = $1; state = $2; name = $3; user = given($4, ENVIRON["SITE_USER"]); reason = given($6, "")
      submitted = ENVIRON["SITE_EPOCH"] + given($5, 0)
      is_over = state ~ /^(completed|failed|cancelled)$/
      has_started = is_over || state == "running"
      status = state == "failed" ? 3 : 0
      number = id; sub(/[^0-9].*/, "", number)
    }
    owner != "" && owner != "*" && owner != user { next }
    wanted != "" && !index(" " wanted " ", " " id " ") && !index(" " wanted " ", " " number " ") { next }
    '"$4" "$HOME/$1"
}

# option NAME ARGUMENT... sets $value to the argument after NAME.
# shellcheck disable=SC2034
option() {
  name=$1 value=''
  shift
  while [ $# -gt 0 ]; do
    [ "$1" != "$name" ] || value=$2
    shift
  done
}

# act ID [STATE] records this call, and gives the job that state.
act() {
  echo "$tool $arguments" >>"$HOME/acted"
  [ -n "$2" ] || return 0
  awk -v id="$1" -v state="$2" '$1 == id { $2 = state } { print }' "$HOME/queue" >"$HOME/queue.$$"
  mv "$HOME/queue.$$" "$HOME/queue"
}

unknown() {
  echo "the simulated site has no answer to: $tool $arguments" | tee -a "$HOME/unanswered" >&2
  exit 99
}

arguments=$*
# shellcheck disable=SC2034
for last; do :; done

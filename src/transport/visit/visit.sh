# shellcheck shell=sh disable=SC2154,SC2317
# What surrounds a shell or a command of the user's, on the host and on the node.
# hpctop sets hpctop_token, hpctop_terminal, hpctop_lifeline and hpctop_insists, and takes the marks that are printed here out of the output.
exec 3>&2

hpctop_mark() { printf '\036%s:%s\n' "$hpctop_token" "$1"; }

# Whether hpctop is still there. A pipe says that it is broken only when it is written to.
hpctop_is_heard() {
  [ -z "$hpctop_lifeline" ] || kill -0 "$hpctop_lifeline" || return
  if [ -n "$hpctop_terminal" ]; then [ -t 3 ]; else hpctop_mark alive >&3; fi
}

# Returns when hpctop has gone, or a signal says so.
hpctop_watch() {
  trap : PIPE
  trap 'hpctop_gone=1' HUP TERM USR1
  while [ -z "$hpctop_gone" ]; do
    sleep 1 3>&- &
    wait $!
    hpctop_is_heard || return
  done
}

# Exports the variables of process $1, but for those that hpctop_keeps. They are only ever data.
# One with a newline is left out, as are those that describe a shell or a terminal, and those whose values bash computes.
hpctop_adopt() {
  [ -r "/proc/$1/environ" ] || return
  hpctop_newline=$(printf '\001')
  while IFS= read -r hpctop_entry; do
    case $hpctop_entry in *"$hpctop_newline"*) continue ;; *=*) ;; *) continue ;; esac
    case ${hpctop_entry%%=*} in
      '' | [0-9]* | *[!A-Za-z0-9_]* | hpctop_* | HPCTOP_* | _ | IFS | PS[1-4] | PWD | OLDPWD | SHLVL) continue ;;
      OPTIND | RANDOM | SRANDOM | HISTCMD | SECONDS | BASHPID) continue ;;
      HOME | SHELL | TERM | COLUMNS | LINES | DISPLAY | XAUTHORITY | TMUX* | STY | LC_*) continue ;;
      LANG) [ -z "$LANG" ] || continue ;;
    esac
    hpctop_keeps "${hpctop_entry%%=*}" || command export "${hpctop_entry?}" 2>/dev/null
  done <<END
$(head -c 1048576 "/proc/$1/environ" | LC_ALL=C tr '\n\0' '\001\n')
END
}

# Waits up to $1 seconds for the rest of the process group to end, and fails if it has not. With no pgrep, it waits them all.
hpctop_await_others() {
  hpctop_waited=0
  while [ "$(pgrep -c -g 0)" != 1 ]; do
    [ $hpctop_waited -lt "$1" ] || return
    sleep 1 3>&-
    hpctop_waited=$((hpctop_waited + 1))
  done
}

# As sshd does for a terminal. Without one, nothing is meant to go on.
hpctop_hang_up() {
  # The kernel sends another hangup when the session's leader ends. That must not end a pause, and bring a kill forward.
  trap '' HUP TERM USR1

  if [ -n "$hpctop_terminal" ]; then
    pkill -HUP -s 0 || kill -HUP 0
    [ -n "$hpctop_insists" ] || return

    # A tool that is killed leaves its job running, and ending that may take a busy scheduler a while.
    hpctop_await_others 5 || kill -TERM 0
    hpctop_await_others 60 || kill -KILL 0
    return
  fi

  for hpctop_signal in HUP TERM; do
    kill -$hpctop_signal 0
    sleep 1 3>&-
  done
  kill -KILL 0
}

# Runs hpctop_program. Its status goes in a mark, as a job step that fails would count against its job.
hpctop_run() {
  exec 2>/dev/null
  trap : INT QUIT PIPE
  trap 'hpctop_gone=1' HUP TERM USR1
  { hpctop_watch; hpctop_hang_up; } </dev/null >/dev/null &
  hpctop_watcher=$!

  hpctop_mark entered
  hpctop_mark entered >&3
  (exec 2>&3 3>&-; hpctop_program)
  hpctop_mark "status $?" >&3

  if [ -z "$hpctop_gone" ] && hpctop_is_heard; then kill -KILL $hpctop_watcher; fi
  exit 0
}

# Runs the command that leads to the node. USR1 ends ssh, and a scheduler hands it to the step, which then exits with 0.
hpctop_hop() {
  exec 4<&0 2>/dev/null
  "$@" <&4 2>&3 3>&- 4<&- &
  hpctop_tool=$!

  trap : PIPE
  trap 'hpctop_gone=1' HUP INT TERM USR1
  { hpctop_watch; kill -HUP $$; } </dev/null >/dev/null 4<&- &
  hpctop_watcher=$!

  wait $hpctop_tool
  hpctop_status=$?
  kill -KILL $hpctop_watcher
  if [ -z "$hpctop_gone" ]; then
    hpctop_mark "left $hpctop_status" >&3
    exit 0
  fi

  kill -USR1 $hpctop_tool
  for _ in 1 2 3 4 5 6 7 8 9 10 11 12; do
    sleep 0.25
    kill -0 $hpctop_tool || exit 0
  done
  kill $hpctop_tool
}

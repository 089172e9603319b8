# shellcheck shell=sh
# What hpctop types into the long-lived shell. It needs POSIX sh, awk and coreutils, and no files.
#
# The channel's stderr carries frames: lines of "ID KIND [DATA]". Each is written whole and is shorter
# than PIPE_BUF, so commands share the stream without a lock. The channel's stdout is the fast lane: one
# large listing at a time goes there unencoded, followed by $N, which no other user can learn.
exec 4>&2 5>&1 2>/dev/null
trap 'kill 0' EXIT
trap exit HUP PIPE TERM
# A job that hpctop submits gets the user's own locale back.
export HPCTOP_LC_ALL="${LC_ALL-}"
export LC_ALL=C HPCTOP_SHELL_PID=$$

# read keeps a whole line in memory, so this is only ever given a bounded part of a stream. It fails on an empty one.
lines() {
  empty=1
  while IFS= read -r line; do
    printf '%s %s %.3000s\n' "$1" "$2" "$line"
    empty=0
  done >&4
  [ -n "$line" ] || return $empty
  if [ ${#line} -gt 65536 ]; then echo "$1 endless"; else printf '%s %s-part %.3000s\n' "$1" "$2" "$line"; fi >&4
}
# dd passes on each read at once, where head would hold it back.
as_lines() { while dd bs=4096 count=64 | lines "$1" line; do :; done; }
# shellcheck disable=SC2016
encode='base64 -w 3000 | awk -v id="$HPCTOP_ID" "{ print id, \"bytes\", \$0; fflush() }" >&4'
as_bytes() { export HPCTOP_ID="$1"; eval "$encode"; }

# The script travels in the environment, where ps does not show it. timeout makes a process group of
# its own, so the trap passes on the TERM that ends this shell's group.
start() {
  {
    # shellcheck disable=SC2016
    HPCTOP_SCRIPT=$3 timeout -k 1 "$2" sh -c 'eval "$HPCTOP_SCRIPT"' 4>&- 5>&- 6>&- &
    pid=$!
    trap 'kill "$pid"' TERM
    echo "$1 pid $pid" >&4 || kill "$pid"
    wait "$pid" 2>/dev/null
    echo "$1 status $?" >&4
  } 2>&1 >&6 | head -c 262144 | lines "$1" error
}

# in_pieces ID FILTER. gzip and base64 hold output back until they have much, so each piece gets its own. Else
# hpctop would not see noise that packs well until its time ran out. split makes no file here.
# An old gzip takes the words of $GZIP for files to pack.
in_pieces() { HPCTOP_ID=$1 GZIP='' SHELL=/bin/sh split -a 4 -b 262144 --filter="$2"; }
gzipped() { in_pieces "$@" || echo "$1 gzip-failed" >&4; }
# offer_gzip WORD. hpctop unpacks this sample, as the gzip on a user's PATH may be anything.
offer_gzip() { echo "0 gzip $(printf %s "$1" | in_pieces 0 'exec timeout -k 1 5 gzip -1' | head -c 999 | base64 -w 0)" >&4; }

# run ID SECONDS SCRIPT FORM plain|gzipped. "end" comes only when nothing of the command is left.
run() {
  (
    case $4-$5 in
      raw-plain) start "$@" 6>&5 ;;
      raw-gzipped) start "$@" 6>&1 | gzipped "$1" 'exec gzip -1' >&5 ;;
      bytes-gzipped) start "$@" 6>&1 | gzipped "$1" "{ gzip -1 || echo $1 gzip-failed >&4; } | $encode" ;;
      *) start "$@" 6>&1 | "as_$4" "$1" ;;
    esac
    [ "$4" != raw ] || printf %s "$N"
    echo "$1 end" >&4
  ) </dev/null &
  # Without this, dash's job table grows for ever.
  jobs >/dev/null
}

# sshd may never notice that a link has gone silent, so all of this ends after a minute without a ping.
# Both signals are ignored by default, so one that comes before its trap does no harm.
watchdog() {
  trap 'patience=3' URG
  trap 'patience=4320' WINCH
  patience=3
  while [ "$patience" -gt 0 ]; do
    sleep 20 || return
    patience=$((patience - 1))
  done

  # The shell itself is reading, and would put off its trap until a line came.
  trap '' TERM
  kill 0
  sleep 1
  kill -KILL $$
}
watchdog </dev/null >/dev/null 4>&- 5>&- &
watchdog=$!

ping() { kill -URG "$watchdog"; echo "0 pong" >&4; }
# hpctop is about to be suspended, and may send no ping for a day.
rest() { kill -WINCH "$watchdog"; }
clock() { kill -URG "$watchdog"; echo "0 clock $(date +%s)" >&4; }

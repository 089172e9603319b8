# shellcheck shell=bash
# shellcheck disable=SC2119,SC2120,SC2218,SC2317 # exec is a function only while the profiles run
# Reads the user's profiles as `bash -l` would, up to where one of them would replace or end the shell, as `exec zsh` does.
# hpctop_resume carries on from that very point, so it has the environment that zsh would have had.
exec 7<&0 8>&1 9>&2 </dev/null

hpctop_resume() {
  trap - EXIT
  unset -f exec
  exec <&7 >&8 2>&9 7<&- 8>&- 9>&-

  # bash reads this after the profiles.
  # shellcheck disable=SC1090
  [ ! -r "${BASH_ENV-}" ] || . "$BASH_ENV" </dev/null
  hpctop_greet
  exit
}

# A subshell may replace itself. An exec with no command only redirects, which a function cannot pass on.
exec() {
  [ "$BASH_SUBSHELL" = 0 ] || builtin exec "$@"
  [ $# = 0 ] || hpctop_resume
}
trap hpctop_resume EXIT

# shellcheck disable=SC1091
[ ! -r /etc/profile ] || . /etc/profile
for hpctop_profile in ~/.bash_profile ~/.bash_login ~/.profile; do
  if [ -r "$hpctop_profile" ]; then
    # shellcheck disable=SC1090
    . "$hpctop_profile"
    break
  fi
done
hpctop_resume

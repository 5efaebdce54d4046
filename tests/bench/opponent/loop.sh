#!/bin/sh
# Carries one task to its end without evenkeel. It is run in the task's directory, and again after a reboot.
# Usage: TASK=… PROMPT=… CHECK=… PAUSE=… ALERTS=… loop.sh HOST [OPTION]...

tell() {
  printf '{"tasks":["%s"],"message":"%s"}\n' "$TASK" "$1" >>"$ALERTS"
  touch .over
  exit 1
}

carry_on="You were interrupted. Carry on, and check before you repeat a command. The task was: $PROMPT"
[ -e .over ] && exit
if [ -e .begun ]; then prompt=$carry_on; else prompt=$PROMPT; fi
touch .begun .failed-checks

while :; do
  answer=$("$@" --continue -p "$prompt" </dev/null)
  code=$?
  [ $code = 3 ] && tell "it met its cost cap"
  if [ $code != 0 ] || [ -z "$answer" ]; then
    prompt=$carry_on
    sleep "$PAUSE"
  elif output=$(sh -c "$CHECK" 2>&1); then
    touch .over
    exit
  else
    [ "$(wc -l <.failed-checks)" -ge 3 ] && tell "its check still fails"
    echo >>.failed-checks
    prompt="The check failed, so go on: $output"
  fi
done

# Completion for inlet, in bash, or in zsh after bashcompinit. Flags come from the tool's own help.
_inlet() {
  local line=${COMP_LINE:0:COMP_POINT} words= flags=
  local word=${line##* }
  ((COMP_CWORD == 1)) ||
    flags=$("${COMP_WORDS[0]}" "${COMP_WORDS[1]}" --help 2>/dev/null | grep '^  --' | grep -oE -- '--[^ ]+')
  if ((COMP_CWORD == 1)); then
    words='import inspect ops run --help --version'
  elif [[ $word == --*=* ]]; then
    words=$(grep -e "^${word%%=*}=.*|" <<<"$flags" | cut -d= -f2 | tr '|' ' ')
    word=${word#*=}
  elif [[ $word == -* ]]; then
    words="$(sed 's/=.*/=/' <<<"$flags") --help"
  fi
  # With no match, the shell completes file names.
  COMPREPLY=($(compgen -W "$words" -- "$word"))
  [[ ${COMPREPLY[*]} != *= ]] || compopt -o nospace 2>/dev/null
  return 0
}
complete -o default -F _inlet inlet

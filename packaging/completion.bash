# shellcheck shell=bash
# Completes PART's programs from their --help.
_part() {
    local word=${COMP_WORDS[COMP_CWORD]} words=("$1") help choices at=1
    if [[ $1 == part || $1 == */part ]] && ((COMP_CWORD > 1)); then
        [[ ${COMP_WORDS[at]} == help ]] || words+=("${COMP_WORDS[at++]}")
    fi
    for (( ; at < COMP_CWORD; at++)); do
        [[ ${COMP_WORDS[at]} == -- ]] || continue
        if declare -F _command_offset >/dev/null; then _command_offset $((at + 1)); fi
        return
    done
    help=$("${words[@]}" --help 2>/dev/null)
    if [[ $word == -* ]]; then
        choices=$(sed -n 's/^  \(--[-a-z0-9]*\).*/\1/p' <<<"$help")
    else
        choices=$(sed -n '/^Commands:/,/^$/s/^  \([a-z]*\).*/\1/p' <<<"$help")
    fi
    mapfile -t COMPREPLY < <(compgen -W "$choices" -- "$word")
}
complete -o default -F _part part partd part-fit part-render

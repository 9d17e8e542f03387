#compdef part partd part-fit part-render
# Completes PART's programs from their --help.
local -a program=($words[1]) choices
local end=${words[(i)--]} line

if (( end < CURRENT )); then
    shift $end words
    (( CURRENT -= end ))
    _normal
    return
fi
[[ $service == part && $CURRENT -gt 2 && $words[2] != help ]] && program+=($words[2])
for line in ${(f)"$($program --help 2>/dev/null)"}; do
    if [[ $PREFIX == -* && $line =~ '^  (--[-a-z0-9]+)( [^ ]+)? +(.*)' ]]; then
        choices+=("$match[1]:$match[3]")
    elif [[ $PREFIX != -* && $service == part && $#program == 1 && $line =~ '^  ([a-z]+) +(.*)' ]]; then
        choices+=("$match[1]:$match[2]")
    fi
done
if (( $#choices )); then _describe choice choices; else _files; fi

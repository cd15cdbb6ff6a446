# shellcheck shell=bash
# Bash completion for gctrace. Subcommands and options come from its --help.

_gctrace_offer() {
    mapfile -t COMPREPLY < <(compgen -W "$1" -- "$current")
}

_gctrace() {
    local current=$2 previous=$3 subcommands subcommand=() word
    COMPREPLY=()
    for word in "${COMP_WORDS[@]:1:COMP_CWORD-1}"; do
        [[ $word == -- ]] || continue
        [[ $previous == -- ]] && mapfile -t COMPREPLY < <(compgen -c -- "$current")
        return 0
    done
    # Bash splits --link=perf into three words.
    [[ $previous == = ]] && previous=${COMP_WORDS[COMP_CWORD - 2]}

    subcommands=$("$1" --help 2>/dev/null | sed -n 's/^  gctrace \([a-z]\+\) .*/\1/p')
    for word in $subcommands; do
        [[ $COMP_CWORD -gt 1 && ${COMP_WORDS[1]} == "$word" ]] && subcommand=("$word")
    done

    case $previous in
    -p | --pid) _gctrace_offer "$(cd /proc && echo [0-9]*)" ;;
    --link) _gctrace_offer 'auto multi perf' ;;
    --runtime) _gctrace_offer "$("$1" --help | sed -n 's/^Runtimes://p' | tr -d ,)" ;;
    -f | --format)
        case ${subcommand[*]} in
        diff | bench) _gctrace_offer 'table json markdown html' ;;
        list | top) _gctrace_offer 'table json' ;;
        *) _gctrace_offer 'table json html trace prometheus folded pprof' ;;
        esac
        ;;
    *)
        if [[ $current == -* ]]; then
            _gctrace_offer "$("$1" "${subcommand[@]}" --help 2>/dev/null |
                sed -n 's/^  \(\(-.\),\|   \) \(--[a-z-]*\).*/\2 \3/p')"
        elif [[ $COMP_CWORD == 1 ]]; then
            _gctrace_offer "$subcommands"
        fi
        ;;
    esac
}

complete -o default -F _gctrace gctrace

# zsh complete.zsh bash|zsh SHARE LINE...: types each line and a tab into a real shell that has the
# completions under SHARE, and prints the line as it then stands.
zmodload zsh/zpty
export TERM=dumb INPUTRC=/dev/null HISTFILE=/dev/null SHARE=$2

if [[ $1 == bash ]]; then
    zpty shell bash --norc --noprofile -i
    zpty -w shell 'for file in "$SHARE"/bash-completion/completions/*; do . "$file"; done'
else
    zpty shell zsh -f -i
    zpty -w shell 'fpath=($SHARE/zsh/site-functions $fpath); autoload compinit; compinit -u -D; bindkey -e'
fi
zpty -w shell 'show() { printf "%s<%s>\n" line "$*"; }; PS1="ready$((6 * 7))"'

for line in "${@:3}"; do
    zpty -r shell seen '*ready42*'
    zpty -w shell "$line"$'\t\C-ashow '
    zpty -r shell seen '*line<*>*'
    print -r -- "${${seen##*line<}%%>*}"
done
zpty -d shell

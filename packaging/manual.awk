# Turns a command's --help into the start of a manual page.
function plain(text) {
    gsub(/\\/, "\\e", text)
    gsub(/-/, "\\-", text)
    while (sub(/`/, "\\fB", text)) sub(/`/, "\\fR", text)
    return text ~ /^[.']/ ? "\\&" text : text
}

/^Usage: / { usage = substr($0, 8); next }
/^[A-Z][a-z]*:$/ { lists = lists ".SH " toupper(substr($0, 1, length - 1)) "\n"; listing = $0; next }
/^$/ { listing = ""; if (about != "") gap = ".PP\n"; next }
listing == "Commands:" {
    command = $1
    sub(/^ *[a-z]+ +/, "")
    lists = lists ".TP\n.BR " plain(title "-" command) " (" section ")\n" plain($0) "\n"
    next
}
listing != "" && match($0, /^  --[-a-z0-9]+( [^ ]+)?/) {
    help = substr($0, RLENGTH + 1)
    sub(/^ +/, "", help)
    lists = lists ".TP\n\\fB" plain($1) "\\fI" plain(substr($0, 3 + length($1), RLENGTH - 2 - length($1))) "\\fR\n" plain(help) "\n"
    next
}
{ about = about gap plain($0) "\n"; gap = "" }

END {
    printf ".TH %s %s \"\" \"PART %s\" \"PART\"\n", toupper(title), section, version
    printf ".SH NAME\n%s \\- %s\n.SH SYNOPSIS\n%s\n.SH DESCRIPTION\n%s%s", plain(title), plain(purpose), plain(usage), about, lists
}

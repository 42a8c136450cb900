# Turns pages of docs/ into one manual page. It knows what they use: headings, paragraphs, lists,
# indented blocks, tables, code, emphasis and links.
# Variables: name, section, summary, date, version, and see_also, as in "evcat 1 evtools 7".

# Replaces each `from` with `to`, neither being a pattern.
function replace(text, from, to,    done, at) {
    while ((at = index(text, from)) > 0) {
        done = done substr(text, 1, at - 1) to
        text = substr(text, at + length(from))
    }
    return done text
}

function literal(text) {
    text = replace(replace(replace(text, "\\", "\\e"), "-", "\\-"), "'", "\\(aq")
    return replace(replace(text, "^", "\\(ha"), "~", "\\(ti")
}

# The text between each pair of marks goes into the font.
function emphasise(text, mark, font,    parts, count, i) {
    count = split(text, parts, mark)
    text = parts[1]
    for (i = 2; i <= count; i++)
        text = text (i % 2 ? "\\fR" : font) parts[i]
    return text
}

function inline(text,    parts, count, i, part) {
    gsub(/\]\([^)]*\)/, "]]", text)
    while (match(text, /\[[^]]*\]\]/))
        text = substr(text, 1, RSTART - 1) substr(text, RSTART + 1, RLENGTH - 3) \
            substr(text, RSTART + RLENGTH)
    count = split(text, parts, "`")
    text = ""
    for (i = 1; i <= count; i++) {
        part = literal(parts[i])
        if (i % 2)
            text = text emphasise(emphasise(part, "\\*\\*", "\\fB"), "\\*", "\\fI")
        else
            text = text "\\fB" part "\\fR"
    }
    return text
}

function put(line) {
    print (line ~ /^\./ ? "\\&" : "") line
}

function put_wrapped(text,    words, count, i, line) {
    count = split(inline(text), words, " ")
    for (i = 1; i <= count; i++) {
        if (line != "" && length(line words[i]) > 72) {
            put(line)
            line = ""
        }
        line = line (line == "" ? "" : " ") words[i]
    }
    put(line)
}

function add_row(line,    parts, i) {
    columns = split(replace(line, "\\|", "\001"), parts, "|") - 2
    rows++
    for (i = 1; i <= columns; i++) {
        gsub(/^ +| +$/, "", parts[i + 1])
        cell[rows, i] = replace(parts[i + 1], "\001", "|")
        if (length(cell[rows, i]) > 24)
            wraps[i] = 1
    }
}

function put_table(    row, i, head, body) {
    for (i = 1; i <= columns; i++) {
        head = head (i in wraps ? " lbx" : " lb")
        body = body (i in wraps ? " lx" : " l")
    }
    print ".TS\n" substr(head, 2) "\n" substr(body, 2) "."
    for (row = 1; row <= rows; row++) {
        for (i = 1; i <= columns; i++) {
            if (i in wraps) {
                print "T{"
                put_wrapped(cell[row, i])
                printf "T}"
            } else {
                printf "\\&%s", inline(cell[row, i])
            }
            printf "%s", (i < columns ? "\t" : "\n")
        }
        if (row == 1)
            print "_"
    }
    print ".TE"
    rows = 0
    split("", wraps)
}

# Ends the block that is open, and opens one of this kind.
function enter(kind) {
    if (block == "text")
        put_wrapped(paragraph)
    else if (block == "code")
        print ".fi\n.RE"
    else if (block == "table")
        put_table()
    paragraph = ""
    block = kind == "item" ? "text" : kind
    if (kind == "")
        return
    if (kind == "item")
        print ".IP \\(bu 2"
    else if (!after_heading)
        print ".PP"
    if (kind == "code")
        print ".RS 4\n.nf"
    after_heading = 0
}

function heading(macro, title) {
    enter("")
    print macro " " title
    after_heading = 1
}

BEGIN {
    print "'\\\" t\n.TH " toupper(name), section, date, "\"evtools " version "\"\n.nh\n.ad l"
    print ".SH NAME\n" name " \\- " summary
}

/^# / && !pages++ { heading(".SH", "DESCRIPTION"); next }
/^##? / { sub(/^#+ /, ""); heading(".SH", toupper($0)); next }
/^### / { heading(".SS", inline(substr($0, 5))); next }
/^$/ || /^<!--/ { enter(""); next }
/^\|[-|]+\|$/ { next }
/^\|/ { if (block != "table") enter("table"); add_row($0); next }
/^    / && block != "text" { if (block != "code") enter("code"); put(literal(substr($0, 5))); next }
/^- / { enter("item"); paragraph = substr($0, 3); next }
{ if (block != "text") enter("text"); paragraph = paragraph " " $0 }

END {
    heading(".SH", "SEE ALSO")
    count = split(see_also, related, " ")
    for (i = 1; i < count; i += 2)
        print ".BR " related[i] " (" related[i + 1] ")" (i + 1 < count ? "," : "")
}

#!/bin/sh
# Draws docs/why.svg from the real output of `why` on the bundled example.
set -eu
cd "$(dirname "$0")/.."

{
  printf '\033[2m$\033[0m kubectl capi why demo\n'
  # The example is stuck, so `why` exits 1.
  COLUMNS=84 cargo run -q -p kubectl-capi -- why demo --from examples/no-cni --color always || [ $? = 1 ]
} | awk '
  function style(codes,    n, i, parts, attributes) {
    n = split(codes, parts, ";")
    for (i = 1; i <= n; i++) attributes = attributes known[parts[i]]
    return attributes
  }
  BEGIN {
    known[1] = " font-weight=\"bold\""; known[2] = " fill=\"#8b949e\""; known[31] = " fill=\"#ff7b72\""
    known[32] = " fill=\"#7ee787\""; known[33] = " fill=\"#e3b341\""; known[36] = " fill=\"#79c0ff\""
  }
  {
    gsub(/&/, "\\&amp;"); gsub(/</, "\\&lt;"); gsub(/>/, "\\&gt;")
    line = ""
    while (match($0, /\033\[[0-9;]*m/)) {
      codes = substr($0, RSTART + 2, RLENGTH - 3)
      line = line substr($0, 1, RSTART - 1) (codes == "0" ? "</tspan>" : "<tspan" style(codes) ">")
      $0 = substr($0, RSTART + RLENGTH)
    }
    body = body "<text x=\"18\" y=\"" (12 + NR * 20) "\" xml:space=\"preserve\">" line $0 "</text>\n"
  }
  END {
    print "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"750\" height=\"" (32 + NR * 20) "\" fill=\"#e6edf3\""
    print "     font-family=\"ui-monospace, Menlo, Consolas, DejaVu Sans Mono, monospace\" font-size=\"14\">"
    printf "<rect width=\"100%%\" height=\"100%%\" rx=\"8\" fill=\"#0d1117\"/>\n%s</svg>\n", body
  }
' > docs/why.svg

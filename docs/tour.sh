#!/bin/sh
# The guided tour that `make demo` runs.
set -e

step() {
  printf '\n%s\n\n  $ cfrec %s\n\n' "$1" "$2"
  eval "cfrec $2 --format table" 2>&1 | sed 's/^/  /'
}

cfrec --version
echo "The toy set has 15 users and their interests. User 0 likes Hadoop, Big Data,"
echo "HBase, Java, Spark, Storm and Cassandra."

step "1. The baseline: the most popular interests that user 0 lacks." \
  "recommend --demo --user 0 --algo popular --n 4"
step "2. Users like user 0: shared interests / sqrt(N(a) N(b))." \
  "similar --demo --user 0 --n 5"
step "3. UserCF adds up what those users like, weighted by their similarity." \
  "recommend --demo --user 0 --n 4"
step "4. ItemCF starts from user 0's own interests and adds up what goes with them." \
  "recommend --demo --user 0 --algo itemcf --n 4"
step "5. Why MapReduce? The contributions add up to its score." \
  "explain --demo --user 0 --item MapReduce --algo itemcf"

printf '\nNext:\n  . .venv/bin/activate\n  cfrec recommend --data yours.csv --algo auto --user ID\n'

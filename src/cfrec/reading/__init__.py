"""Files become a Dataset: sources, dialects, column roles, checks and the index.

The time goes into three steps: `records.Splitter._plain` splits a plain block into columns,
`log.IdColumn.encode` numbers a column's ids, and `indexing.build_index` groups the rows.
"""

"""`headrace check`: which of DALI's features a program uses, without running it.

`sources` parses the files. `reading`, with `calls` and `expressions`, follows their names, as
`values`, to the objects of this package, and `support` asks those objects what they have and take.
`report` collects the answers.
"""

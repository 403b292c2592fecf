"""The verdict on a tool call, whatever runtime made it. Begin with `call` and `judge`.

`shell/` walks a script and hands each command to its module in `programs/`. Those, and
`other_tools`, record `findings`, asking `files/` and `hosts` about what they reach. `questions`
words the result. `rules/` holds the tables. Modules load lazily: a hook pays for every import.
"""

"""Split a page of instructions into rules that make sense alone, and passages for the library.

`splitting` is the entry. It parses the page (`outline`) and cuts it into sections. `sorting` goes
through the blocks of a section, and `statements` through the sentences of a paragraph. All three
judge text with `model.wording`. A lead-in is a line that introduces what follows it, such as
"Before you commit:".
"""

"""Match code by its structure, with ast-grep."""

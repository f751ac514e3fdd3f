"""Recipes: ready-made rules, which fill themselves in from a project.

    recipe = load("tests-pass-first")
    rule = recipe.fill(choose_values(recipe.keys, root, {}))
    rule.text, rule.fields

- `rules/` holds one rule file for each recipe, and `earlier/` those that past releases stored.
- `recipe` reads and fills them.
- `values` lists the keys that a recipe may leave open, and chooses a value for each.
- `project` and `package_managers` find those values in a checkout.
"""

"""Action: may this call run?"""

from correctover_ibex._model.rule import Rule

RULES: list[Rule] = []
